#include "linux/cpus.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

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

/* Marks each thread of this CPU's core with the CPU's number. */
static void read_core(const char *system, size_t cpu, struct topology *topology)
{
    AUTO_FREE char *path = text_format("%s/cpu/cpu%zu/topology/thread_siblings_list", system, cpu);
    AUTO_FREE char *list = file_read(path);
    cpu_set_t core = cpus_parse(list);

    for (size_t sibling = 0; sibling < CPU_SETSIZE; sibling++)
        if (CPU_ISSET(sibling, &core))
            topology->core_of[sibling] = cpu;
}

struct topology *topology_read(const char *system, const cpu_set_t *allowed)
{
    struct topology *topology = memory_zeroed(sizeof *topology);
    AUTO_FREE char *folder = path_join(system, "node");
    AUTO_STRINGS struct strings names = {0};

    topology->allowed = *allowed;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        topology->core_of[cpu] = cpu;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, allowed) && topology->core_of[cpu] == cpu)
            read_core(system, cpu, topology);
    folder_list(folder, true, &names);
    strings_sort(&names);
    for (size_t node = 0; node < names.count; node++) {
        AUTO_FREE char *path = text_format("%s/%s/cpulist", folder, names.items[node]);
        AUTO_FREE char *list = file_read(path);
        cpu_set_t cpus = cpus_parse(list);

        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &cpus))
                topology->node_of[cpu] = topology->node_count;
        topology->node_count += CPU_COUNT(&cpus) > 0;
    }
    topology->node_count = MAX(topology->node_count, 1);
    return topology;
}

struct topology *topology_of_self(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0) {
        error_set_errno("cannot see which CPUs there are");
        return NULL;
    }
    return topology_read("/sys/devices/system", &allowed);
}
