#include "queue/daemon/node_listing.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/daemon/picture.h"
#include "queue/store/marks.h"
#include "queue/wire.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

/* GPUs that are only counted may be very many. */
#define MOST_GPUS_LISTED 256

static int count_groups(const struct topology *topology, const size_t *group_of)
{
    cpu_set_t groups = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &topology->allowed))
            CPU_SET(group_of[cpu], &groups);
    return CPU_COUNT(&groups);
}

/* A NUMA node counts as a socket. Nothing is said unless the queue has every CPU and they divide
 * evenly, since clients multiply the three numbers. */
static void describe_shape(const struct topology *topology, int64_t cpus, struct strings *answer)
{
    int sockets = count_groups(topology, topology->node_of);
    int cores = count_groups(topology, topology->core_of);

    if (cpus != CPU_COUNT(&topology->allowed) || !sockets || !cores || cores % sockets ||
        cpus % cores)
        return;
    items_add_number(answer, "sockets", sockets);
    items_add_number(answer, "cores_per_socket", cores / sockets);
    items_add_number(answer, "threads_per_core", cpus / cores);
}

static int64_t job_on_gpu(const struct daemon *daemon, int64_t gpu)
{
    EACH_RUN (run, daemon) {
        AUTO_STRINGS struct strings numbers = gpus_of_job(daemon, &run->job);

        STRINGS_EACH (number, &numbers)
            if (number_read(number, NULL) == gpu)
                return run->job.id;
    }
    return 0;
}

/* Each has all four items, in this order. */
static void describe_gpus(const struct daemon *daemon, struct strings *answer)
{
    const struct gpu_pool *pool = &daemon->gpus;

    for (int64_t gpu = 0; gpu < MIN(daemon->machine.capacity.of[GPUS], MOST_GPUS_LISTED); gpu++) {
        bool is_real = gpu < (int64_t)pool->paths.count;
        const char *path = is_real ? pool->paths.items[gpu] : "";
        int64_t job = job_on_gpu(daemon, gpu);
        const char *outsider = job ? items_text(&daemon->outsiders.beside_jobs, path, NULL)
                                   : outsiders_on_gpu(&daemon->outsiders, path);

        items_add(answer, "gpu_path", path);
        items_add(answer, "gpu_type", is_real ? pool->types.items[gpu] : "");
        items_add_number(answer, "gpu_job", job);
        items_add(answer, "gpu_outsider", outsider ? outsider : "");
    }
}

static void describe_rules(const struct daemon *daemon, struct strings *answer)
{
    const struct config *config = daemon->config;
    AUTO_FREE char *name = NULL;
    const struct downtime downtime = marks_read_downtime(clock_calendar(), &name);

    items_add(answer, "features", config->features);
    items_add_number(answer, "grace", config->grace);
    items_add_number(answer, "default_time", config->default_time);
    items_add_number(answer, "max_time", config->max_time);
    items_add_number(answer, "memory_per_cpu", config->memory_per_cpu);
    items_add_number(answer, "jobs_per_user", config->jobs_per_user);
    items_add(answer, "tres_per_user", config->tres_per_user);
    items_add(answer, "downtime", name);
    if (name)
        items_add_number(answer, "downtime_start", downtime.start);
    if (name && downtime.end != NEVER)
        items_add_number(answer, "downtime_end", downtime.end);
}

/* In thousandths of the machine, of the resource of which they have had most. */
static void describe_users(const struct daemon *daemon, const struct strings *request,
                           struct strings *answer)
{
    AUTO_STRINGS struct strings uids = items_all(request, "past_of");

    for (size_t i = 0; i < MIN(uids.count, JOBS_PER_PAGE); i++) {
        double parts[SUPPLY_KINDS];

        picture_past_use(daemon, number_read(uids.items[i], NULL), parts);
        items_add_number(answer, "past",
                         (int64_t)(1000 * MAX(MAX(parts[CPUS], parts[MEMORY]), parts[GPUS])));
    }
}

void describe_node(struct daemon *daemon, const struct strings *request, struct strings *answer)
{
    const struct amounts *capacity = &daemon->machine.capacity;

    outsiders_find_cells(daemon);
    outsiders_search_if_due(daemon, TO_SHOW);

    AUTO_SNAPSHOT struct snapshot snapshot = picture_of_runs(daemon);
    struct amounts spare = snapshot_room(&snapshot, ALL_HOLDERS);
    AUTO_FREE char *pause = marks_read_pause();

    items_add(answer, "node", daemon->config->node);
    items_add_number(answer, "cpus", capacity->of[CPUS]);
    items_add_number(answer, "free_cpus", MAX(spare.of[CPUS], 0));
    items_add_number(answer, "memory", capacity->of[MEMORY]);
    items_add_number(answer, "gpus", capacity->of[GPUS]);
    items_add_number(answer, "free_memory", MAX(spare.of[MEMORY], 0));
    items_add_number(answer, "free_gpus", MAX(spare.of[GPUS], 0));
    items_add_number(answer, "scratch", capacity->of[SCRATCH]);
    items_add_number(answer, "running", (int64_t)snapshot.booking_count);
    items_add_number(answer, "uid", geteuid());
    if (daemon->topology)
        describe_shape(daemon->topology, capacity->of[CPUS], answer);
    items_add(answer, "drain", pause ? pause : daemon->trouble.reason);
    describe_rules(daemon, answer);
    describe_gpus(daemon, answer);
    describe_users(daemon, request, answer);
}
