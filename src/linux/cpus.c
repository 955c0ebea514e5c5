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

/* Gives each CPU that a file lists the number of the first. */
static void read_group(const char *path, size_t *group_of, cpu_set_t *seen)
{
    AUTO_FREE char *list = file_read(path);
    cpu_set_t group = cpus_parse(list);
    size_t first = CPU_SETSIZE;

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &group)) {
            first = MIN(first, cpu);
            group_of[cpu] = first;
        }
    }
    CPU_OR(seen, seen, &group);
}

/* `name` is a file in each CPU's folder. One CPU of a group speaks for all. */
static void read_groups(const char *system, const char *name, const cpu_set_t *allowed,
                        size_t *group_of)
{
    cpu_set_t seen = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, allowed) || CPU_ISSET(cpu, &seen))
            continue;

        AUTO_FREE char *path = text_format("%s/cpu/cpu%zu/%s", system, cpu, name);

        read_group(path, group_of, &seen);
    }
}

struct topology *topology_read(const char *system, const cpu_set_t *allowed)
{
    struct topology *topology = memory_zeroed(sizeof *topology);
    AUTO_FREE char *folder = path_join(system, "node");
    AUTO_STRINGS struct strings names = {0};
    cpu_set_t seen = {0};

    topology->allowed = *allowed;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        topology->core_of[cpu] = cpu;
    read_groups(system, "topology/thread_siblings_list", allowed, topology->core_of);
    read_groups(system, "cache/index3/shared_cpu_list", allowed, topology->cache_of);
    folder_list(folder, true, &names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s/cpulist", folder, name);

        read_group(path, topology->node_of, &seen);
    }
    return topology;
}

struct topology *topology_of_self(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0) {
        error_set_errno("cannot see which CPUs there are");
        return NULL;
    }
    return topology_read(SYSTEM_FOLDER, &allowed);
}
