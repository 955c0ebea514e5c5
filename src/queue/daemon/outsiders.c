#include "queue/daemon/outsiders.h"

#include "base/memory.h"
#include "job/start.h"
#include "linux/cpus.h"
#include "record/store.h"

#include <stdlib.h>

/* By its name alone, since reading every job's record would slow each round. */
static bool is_ours(const struct daemon *daemon, const char *name)
{
    char *end = NULL;
    int64_t id = strtoll(name, &end, 10);

    for (size_t i = 0; (!*end || *end == '@') && i < daemon->run_count; i++)
        if (daemon->runs[i].id == id)
            return true;
    return false;
}

bool outsiders_count(struct daemon *daemon)
{
    AUTO_STRINGS struct strings names = {0};

    /* With no answer, they have what they had. */
    if (store_list(daemon->config, NULL, &names) < 0)
        return true;
    daemon->outside = (struct amounts){0};
    CPU_ZERO(&daemon->outside_cores);
    STRINGS_EACH (name, &names) {
        AUTO_CELL struct cell *cell = NULL;

        if (is_ours(daemon, name) || store_open(daemon->config, name, &cell) < 0 ||
            job_was_started_in(cell))
            continue;

        cpu_set_t cores = cpus_parse(cell->slots.cores);

        CPU_OR(&daemon->outside_cores, &daemon->outside_cores, &cores);
        daemon->outside.of[GPUS] += cell->slots.gpus ? cell->limits.gpus : 0;
    }
    daemon->outside.of[CPUS] = CPU_COUNT(&daemon->outside_cores);
    return daemon->outside.of[CPUS] || daemon->outside.of[GPUS];
}
