#include "linux/cpus.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <ctype.h>
#include <stdlib.h>

cpu_set_t cpus_parse(const char *list)
{
    cpu_set_t cpus = {0};

    for (char *end = NULL; list && isdigit((unsigned char)*list); list = end + (*end == ',')) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
    }
    return cpus;
}

char *cpus_format(const cpu_set_t *cpus)
{
    AUTO_STRINGS struct strings ranges = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        size_t first = cpu;

        if (!CPU_ISSET(cpu, cpus))
            continue;
        while (CPU_ISSET(cpu + 1, cpus))
            cpu++;
        strings_add(&ranges,
                    first == cpu ? text_format("%zu", cpu) : text_format("%zu-%zu", first, cpu));
    }
    return strings_join(&ranges, ",");
}

void cpus_remove(cpu_set_t *cpus, const cpu_set_t *unwanted)
{
    cpu_set_t both;

    CPU_AND(&both, cpus, unwanted);
    CPU_XOR(cpus, cpus, &both);
}

static cpu_set_t core_of(const char *system, size_t cpu)
{
    AUTO_FREE char *path = text_format("%s/cpu/cpu%zu/topology/thread_siblings_list", system, cpu);
    AUTO_FREE char *list = file_read(path);
    cpu_set_t core = cpus_parse(list);

    CPU_SET(cpu, &core);
    return core;
}

/* The fullest node that has room, which keeps the others for larger cells; or else the emptiest. */
static cpu_set_t best_node(const char *system, const cpu_set_t *spare, int count)
{
    AUTO_FREE char *folder = path_join(system, "node");
    AUTO_STRINGS struct strings names = {0};
    cpu_set_t best = *spare;
    int best_room = 0;

    folder_list(folder, true, &names);
    strings_sort(&names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s/cpulist", folder, name);
        AUTO_FREE char *list = file_read(path);
        cpu_set_t node = cpus_parse(list);

        CPU_AND(&node, &node, spare);

        int room = CPU_COUNT(&node);

        if (best_room < count ? room > best_room : room >= count && room < best_room) {
            best = node;
            best_room = room;
        }
    }
    return best;
}

int cpus_choose(const char *system, const cpu_set_t *allowed, const cpu_set_t *taken, int count,
                cpu_set_t *chosen)
{
    cpu_set_t spare = *allowed;

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, taken)) {
            cpu_set_t core = core_of(system, cpu);

            cpus_remove(&spare, &core);
        }
    }

    int room = CPU_COUNT(&spare);

    CPU_ZERO(chosen);
    while (room >= count && CPU_COUNT(chosen) < count) {
        cpu_set_t node = best_node(system, &spare, count - CPU_COUNT(chosen));

        for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(chosen) < count; cpu++) {
            if (CPU_ISSET(cpu, &node)) {
                cpu_set_t core = core_of(system, cpu);

                CPU_AND(&core, &core, &node);
                CPU_OR(chosen, chosen, &core);
            }
        }
        cpus_remove(&spare, chosen);
    }
    return room;
}
