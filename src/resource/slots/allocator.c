#include "resource/slots/allocator.h"

#include "base/memory.h"

/* The CPUs of `among` whose core has a thread in `touched`. */
static cpu_set_t with_siblings(const struct topology *topology, const cpu_set_t *touched,
                               const cpu_set_t *among)
{
    cpu_set_t cores = {0};
    cpu_set_t found = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, touched))
            CPU_SET(topology->core_of[cpu], &cores);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, among) && CPU_ISSET(topology->core_of[cpu], &cores))
            CPU_SET(cpu, &found);
    return found;
}

/* What is spare of the fullest node or cache that has room, which keeps the others for larger jobs;
 * or else of the emptiest. */
static cpu_set_t best_group(const size_t *group_of, const cpu_set_t *spare, int64_t count)
{
    int room[CPU_SETSIZE] = {0};
    size_t best = 0;
    cpu_set_t cpus = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, spare))
            room[group_of[cpu]]++;
    for (size_t group = 1; group < CPU_SETSIZE; group++) {
        bool is_roomier = room[group] > room[best];
        bool is_snugger = room[group] >= count && room[group] < room[best];

        if (room[best] < count ? is_roomier : is_snugger)
            best = group;
    }
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, spare) && group_of[cpu] == best)
            CPU_SET(cpu, &cpus);
    return cpus;
}

/* Adds cores of `spare`, in order, until `count` CPUs are chosen; or, unless it `may_exceed` that,
 * until the next core would be too much. */
static void take_cores(const struct topology *topology, const cpu_set_t *spare, int64_t count,
                       bool may_exceed, cpu_set_t *chosen)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(chosen) < count; cpu++) {
        cpu_set_t one = {0};

        if (!CPU_ISSET(cpu, spare) || CPU_ISSET(cpu, chosen))
            continue;
        CPU_SET(cpu, &one);

        cpu_set_t core = with_siblings(topology, &one, spare);

        if (!may_exceed && CPU_COUNT(chosen) + CPU_COUNT(&core) > count)
            return;
        CPU_OR(chosen, chosen, &core);
    }
}

static void take_threads(const cpu_set_t *spare, int64_t count, cpu_set_t *chosen)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(chosen) < count; cpu++)
        if (CPU_ISSET(cpu, spare))
            CPU_SET(cpu, chosen);
}

/* Whole cores as far as they fit, then what others have left of theirs, then part of one more. */
static void take_exactly(const struct topology *topology, const cpu_set_t *taken,
                         const cpu_set_t *spare, int64_t count, cpu_set_t *chosen)
{
    cpu_set_t remnants = with_siblings(topology, taken, spare);
    cpu_set_t whole = *spare;
    cpu_set_t last = {0};

    cpus_remove(&whole, &remnants);
    take_cores(topology, &whole, count, false, chosen);
    take_threads(&remnants, count, chosen);
    cpus_remove(&whole, chosen);
    take_cores(topology, &whole, count - CPU_COUNT(chosen), true, &last);
    take_threads(&last, count, chosen);
}

int64_t allocate_cpus(const struct topology *topology, const cpu_set_t *taken, int64_t count,
                      enum grain grain, cpu_set_t *chosen)
{
    cpu_set_t spare = topology->allowed;
    cpu_set_t lost = grain == GRAIN_CORES ? with_siblings(topology, taken, &spare) : *taken;

    cpus_remove(&spare, &lost);

    int64_t room = CPU_COUNT(&spare);

    CPU_ZERO(chosen);
    while (room >= count && CPU_COUNT(chosen) < count) {
        int64_t lacking = count - CPU_COUNT(chosen);
        cpu_set_t node = best_group(topology->node_of, &spare, lacking);
        cpu_set_t cache = best_group(topology->cache_of, &node, lacking);

        if (grain == GRAIN_CORES)
            take_cores(topology, &cache, count, true, chosen);
        else
            take_exactly(topology, taken, &cache, count, chosen);
        cpus_remove(&spare, chosen);
    }
    return room;
}

int64_t allocate_gpus(const struct strings *pool, const struct strings *taken, int64_t count,
                      struct strings *chosen)
{
    AUTO_STRINGS struct strings spare = {0};

    STRINGS_EACH (gpu, pool)
        if (!strings_contain(taken, gpu))
            strings_add(&spare, text_copy(gpu));

    int64_t room = (int64_t)spare.count;

    for (int64_t i = 0; room >= count && i < count; i++)
        strings_add(chosen, text_copy(spare.items[i]));
    return room;
}
