/* Sets of CPUs, and how the machine groups them into cores, caches and NUMA nodes. */
#pragma once

#include <sched.h>

/* From the kernel's notation, such as 0-3,8. What is malformed or out of range is left out. */
cpu_set_t cpus_parse(const char *list);
char *cpus_format(const cpu_set_t *cpus);
/* Takes `unwanted` out of `cpus`. */
void cpus_remove(cpu_set_t *cpus, const cpu_set_t *unwanted);

struct topology {
    cpu_set_t allowed;
    size_t core_of[CPU_SETSIZE];  /* the same for the threads of one core */
    size_t cache_of[CPU_SETSIZE]; /* and for the CPUs that share a third-level cache */
    size_t node_of[CPU_SETSIZE];
};

#define SYSTEM_FOLDER "/sys/devices/system"

/* `system` stands for SYSTEM_FOLDER. Where that is silent, each CPU is a core of its own, and
 * all share one cache and node. Free the result. */
struct topology *topology_read(const char *system, const cpu_set_t *allowed);
/* This machine, with the CPUs that we may use; or NULL if it has more than a set can hold. */
struct topology *topology_of_self(void);
