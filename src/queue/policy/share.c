#include "queue/policy/share.h"

#include "base/memory.h"
#include "base/units.h"
#include "queue/policy/limits.h"
#include "queue/policy/placement.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

int share_check_time(int64_t limit, const struct config *config)
{
    if (config->max_time && (!limit || limit > config->max_time))
        return fail("a job may run for %s at most (MaxTime)",
                    duration_format(config->max_time).text);
    return 0;
}

int share_settle_time(struct spec *spec, const struct config *config)
{
    int64_t *limit = &spec->request.limits.time;

    if (!*limit && !spec->wants_no_time_limit) {
        *limit = config->default_time;
        if (config->max_time && (!*limit || *limit > config->max_time))
            *limit = config->max_time;
    }
    return share_check_time(*limit, config);
}

/* No job is refused for a default. */
static int64_t default_memory(int64_t cpus, const struct machine *machine,
                              const struct config *config)
{
    int64_t most = MIN(machine->capacity.of[MEMORY], limits_of_config(config).amounts.of[MEMORY]);

    return config->memory_per_cpu > most / cpus ? most : cpus * config->memory_per_cpu;
}

static int check_gpus(const struct spec *spec, const struct machine *machine,
                      const struct config *config)
{
    const struct candidate job = {.share.of[GPUS] = spec->request.gpus,
                                  .gpu_types =
                                      gpu_types_matching(&machine->gpu_types, spec->gpu_type)};
    AUTO_FREE char *types = strings_join(&machine->gpu_types, ", ");

    if (!spec->request.gpus)
        return 0;
    if (machine->unfenced && !config->unenforced_gpus)
        return fail("cannot keep a job to its GPUs: %s; mend that, or set UnenforcedGpus=yes to "
                    "hand them out all the same",
                    machine->unfenced);
    if (job.gpu_types != ANY_GPU_TYPE && strchr(spec->gpu_type, ','))
        return fail("a job's GPUs are of one type, or of any");
    if (job.gpu_types == NO_GPU_TYPE)
        return fail("the job can never run: no GPU has the type '%.40s'; the queue has %s",
                    spec->gpu_type, types);
    if (!placement_fit(&job, machine->capacity, NULL))
        return fail("the job can never run: the queue has too few GPUs of type '%.40s'; it has %s",
                    spec->gpu_type, types);
    return 0;
}

static int check_users_limits(const struct spec *spec, const struct config *config,
                              struct amounts share)
{
    const struct user_limits limits = limits_of_config(config);
    int kind = spec->is_preemptible ? -1 : limits_exceeded_by(&limits, share);

    if (spec->attached && spec->is_preemptible)
        return fail("an attached job cannot be requeued, and so cannot be preemptible");
    if (kind < 0)
        return 0;

    AUTO_FREE char *asked = amounts_describe((enum supply_kind)kind, share.of[kind]);
    AUTO_FREE char *most = amounts_describe((enum supply_kind)kind, limits.amounts.of[kind]);

    return fail("the job can never run: it asks for %s, and one user may have %s "
                "(MaxTRESPerUser); only a preemptible job may have more",
                asked, most);
}

int share_for(const struct spec *spec, const struct machine *machine, const struct config *config,
              struct amounts *share)
{
    static const char *const names[] = {"CPUs", "of memory", "GPUs", "of scratch"};
    const struct limits *limits = &spec->request.limits;
    struct amounts most = machine->capacity;

    *share =
        (struct amounts){{spec->whole_node ? most.of[CPUS] : 0, limits->memory, spec->request.gpus,
                          limits->scratch ? limits->scratch : config->scratch}};
    share->of[CPUS] = MAX(share->of[CPUS], limits_whole_cpus(limits));
    most.of[SCRATCH] = MAX(most.of[SCRATCH], machine->most_scratch);
    if (config->max_scratch)
        most.of[SCRATCH] = MIN(most.of[SCRATCH], config->max_scratch);
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
        if (share->of[kind] <= most.of[kind])
            continue;
        if (kind == CPUS || kind == GPUS)
            return fail("the job can never run: it asks for %" PRId64
                        " %s, and the queue has %" PRId64,
                        share->of[kind], names[kind], most.of[kind]);
        return fail("the job can never run: it asks for %s %s, and may have %s",
                    size_format(share->of[kind]).text, names[kind],
                    size_format(most.of[kind]).text);
    }
    if (config->max_shm && limits->shm > config->max_shm)
        return fail("--shm may be %s at most", size_format(config->max_shm).text);
    if (spec->request.bind && !machine->has_cores)
        return fail("cannot enforce --bind: this queue hands out more CPUs than the machine has");
    if (limits->memory && !machine->enforces_memory && !config->unenforced_memory)
        return fail("cannot enforce --mem; see `jobcell doctor`, or set UnenforcedMemory=yes to "
                    "schedule by it all the same");
    if (!limits->memory)
        share->of[MEMORY] = default_memory(share->of[CPUS], machine, config);
    return check_gpus(spec, machine, config) < 0 ? -1 : check_users_limits(spec, config, *share);
}
