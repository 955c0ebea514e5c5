/* Reads what a cell or a step has used. */
#include "resource/cgroup/cgroup.h"

#include "base/file.h"
#include "base/memory.h"

static int64_t cpu_us(const struct cell *cell, const char *leaf)
{
    enum hierarchy home = cgroup_home(cell, HIERARCHY_CPUACCT);
    AUTO_FREE char *cgroup = cgroup_path(cell, home, leaf);

    if (!cgroup)
        return -1;
    if (home == HIERARCHY_UNIFIED)
        return file_read_number(cgroup, "cpu.stat", "usage_usec");

    int64_t nanoseconds = file_read_number(cgroup, "cpuacct.usage", NULL);

    return nanoseconds < 0 ? -1 : nanoseconds / 1000;
}

/* Version 1 counts a kill only in the victim's own cgroup. */
static int64_t sum_oom_kills(const char *top)
{
    AUTO_STRINGS struct strings cgroups = {0};
    int64_t sum = -1;

    cgroup_list_tree(top, &cgroups);
    STRINGS_EACH (cgroup, &cgroups) {
        int64_t kills = file_read_number(cgroup, "memory.oom_control", "oom_kill");

        if (kills >= 0)
            sum = kills + (sum < 0 ? 0 : sum);
    }
    return sum;
}

struct usage cgroup_usage(const struct cell *cell, const char *leaf)
{
    enum hierarchy home = cgroup_home(cell, HIERARCHY_MEMORY);
    AUTO_FREE char *cgroup = cgroup_path(cell, home, leaf);
    struct usage usage = {cell->measured ? cpu_us(cell, leaf) : -1, -1, -1};

    if (cgroup && home == HIERARCHY_UNIFIED) {
        usage.peak_memory = file_read_number(cgroup, "memory.peak", NULL);
        usage.oom_kills = file_read_number(cgroup, "memory.events", "oom_kill");
    } else if (cgroup) {
        usage.peak_memory = file_read_number(cgroup, "memory.max_usage_in_bytes", NULL);
        usage.oom_kills = sum_oom_kills(cgroup);
    }
    return usage;
}
