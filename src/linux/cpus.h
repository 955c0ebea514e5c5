/* Sets of CPUs, and how the machine groups them into cores and NUMA nodes. */
#pragma once

#include <sched.h>

/* From the kernel's notation, such as 0-3,8. What is malformed or out of range is left out. */
cpu_set_t cpus_parse(const char *list);
char *cpus_format(const cpu_set_t *cpus);
/* Takes `unwanted` out of `cpus`. */
void cpus_remove(cpu_set_t *cpus, const cpu_set_t *unwanted);
/* Chooses whole cores with at least `count` CPUs, out of the `allowed` ones that have no thread in
 * `taken`. They are on one NUMA node if they fit, and otherwise on as few as can be. `system` is
 * /sys/devices/system. Returns how many CPUs there were to choose from. */
int cpus_choose(const char *system, const cpu_set_t *allowed, const cpu_set_t *taken, int count,
                cpu_set_t *chosen);
