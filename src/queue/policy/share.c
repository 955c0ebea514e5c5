#include "queue/policy/share.h"

#include "base/units.h"

#include <inttypes.h>
#include <sys/param.h>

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
    return 0;
}
