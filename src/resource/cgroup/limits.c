/* Writes the limits to the cell's cgroups. */
#include "resource/cgroup/cgroup.h"

#include "base/file.h"
#include "base/memory.h"

#include <inttypes.h>

enum {
    CPU_PERIOD_US = 100000
};

static int write_number(const char *cgroup, const char *file, int64_t number)
{
    AUTO_FREE char *text = text_format("%" PRId64, number);

    return file_write_in(cgroup, file, text);
}

static int limit_memory(const char *cgroup, bool unified, int64_t bytes)
{
    /* On version 1 the limit with swap may not be below the one without, so it comes second. */
    if (write_number(cgroup, unified ? "memory.max" : "memory.limit_in_bytes", bytes) < 0)
        return -1;
    if (unified ? write_number(cgroup, "memory.swap.max", 0) == 0
                : write_number(cgroup, "memory.memsw.limit_in_bytes", bytes) == 0)
        return 0;
    if (error_code() != ENOENT)
        return -1;
    if (file_read_number("/proc", "meminfo", "SwapTotal:") == 0)
        return 0;
    return fail("this node has swap but does not account for it; boot with swapaccount=1");
}

static int limit_cpu(const char *cgroup, bool unified, int64_t thousandths)
{
    /* The period is the kernel's default. */
    return write_number(cgroup, unified ? "cpu.max" : "cpu.cfs_quota_us",
                        thousandths * CPU_PERIOD_US / 1000);
}

static int limit_pids(const char *cgroup, bool unified, int64_t count)
{
    enum {
        MOST_PIDS = 4 << 20
    }; /* the kernel has no more, and refuses a higher limit */

    (void)unified;
    return write_number(cgroup, "pids.max", count < MOST_PIDS ? count : MOST_PIDS);
}

int cgroup_apply_limits(const struct cell *cell)
{
    const struct {
        const char *option;
        enum hierarchy controller;
        int64_t value;
        int (*apply)(const char *cgroup, bool unified, int64_t value);
    } limits[] = {
        {"--mem", HIERARCHY_MEMORY, cell->limits.memory, limit_memory},
        {"--cpus", HIERARCHY_CPU, cell->limits.cpu_thousandths, limit_cpu},
        {"--pids", HIERARCHY_PIDS, cell->limits.pids, limit_pids},
    };

    for (size_t i = 0; i < LENGTH(limits); i++) {
        if (!limits[i].value)
            continue;

        enum hierarchy home = cgroup_home(cell, limits[i].controller);
        AUTO_FREE char *cgroup = cgroup_path(cell, home, NULL);

        if (limits[i].apply(cgroup, home == HIERARCHY_UNIFIED, limits[i].value) < 0)
            return fail_in("cannot enforce %s", limits[i].option);
    }
    return 0;
}
