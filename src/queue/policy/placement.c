#include "queue/policy/placement.h"

#include "base/memory.h"
#include "resource/slots/allocator.h"

#include <inttypes.h>
#include <sys/param.h>

char *placement_choose_cores(const struct topology *topology, const cpu_set_t *taken, int64_t count)
{
    AUTO_STRINGS struct strings numbers = {0};
    cpu_set_t chosen;

    allocate_cpus(topology, taken, count, GRAIN_THREADS, &chosen);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &chosen))
            strings_add(&numbers, text_format("%zu", cpu));
    return numbers.count ? strings_join(&numbers, ",") : NULL;
}

char *placement_choose_gpus(int64_t capacity, const struct strings *taken, int64_t count)
{
    AUTO_STRINGS struct strings pool = {0};
    AUTO_STRINGS struct strings chosen = {0};

    /* GPUs that are only counted may be very many, and the choice is among the first. */
    for (int64_t gpu = 0; gpu < MIN(capacity, (int64_t)taken->count + count); gpu++)
        strings_add(&pool, text_format("%" PRId64, gpu));
    allocate_gpus(&pool, taken, count, &chosen);
    return chosen.count ? strings_join(&chosen, ",") : NULL;
}
