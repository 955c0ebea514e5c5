#include "queue/policy/placement.h"

#include "base/memory.h"
#include "resource/slots/allocator.h"

#include <inttypes.h>
#include <sys/param.h>

/* Of the types that a job may have, the one with the most left, or -1. So a job that takes any is
 * the last to take what another might ask for by name. */
static int commonest_type(gpu_type_set types, const struct amounts *room)
{
    int best = -1;

    for (int type = 0; type < MOST_GPU_TYPES; type++)
        if ((types == ANY_GPU_TYPE || types & (1U << type)) && room->gpus_of_type[type] > 0 &&
            (best < 0 || room->gpus_of_type[type] > room->gpus_of_type[best]))
            best = type;
    return best;
}

bool placement_fit(const struct candidate *job, struct amounts room, struct amounts *share)
{
    struct amounts given = job->share;
    int64_t wanted = given.of[GPUS];

    if (!amounts_fit(given, room))
        return false;
    if (job->gpu_types == ANY_GPU_TYPE)
        wanted -= MAX(amounts_untyped_gpus(room), 0);
    while (wanted > 0) {
        int type = commonest_type(job->gpu_types, &room);

        if (type < 0)
            return false;
        given.gpus_of_type[type] = MIN(wanted, room.gpus_of_type[type]);
        wanted -= TAKE_AND_LEAVE(room.gpus_of_type[type], 0);
    }
    if (share)
        *share = given;
    return true;
}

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
