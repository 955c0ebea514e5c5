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

/* The fullest node that has room, which keeps the others for larger jobs; or else the emptiest. */
static cpu_set_t best_node(const struct topology *topology, const cpu_set_t *spare, int64_t count)
{
    cpu_set_t best = {0};

    for (size_t node = 0; node < topology->node_count; node++) {
        cpu_set_t cpus = {0};

        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, spare) && topology->node_of[cpu] == node)
                CPU_SET(cpu, &cpus);

        int room = CPU_COUNT(&cpus);
        int best_room = CPU_COUNT(&best);

        if (best_room < count ? room > best_room : room >= count && room < best_room)
            best = cpus;
    }
    return best;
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
        cpu_set_t node = best_node(topology, &spare, count - CPU_COUNT(chosen));

        if (grain == GRAIN_CORES)
            take_cores(topology, &node, count, true, chosen);
        else
            take_exactly(topology, taken, &node, count, chosen);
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
