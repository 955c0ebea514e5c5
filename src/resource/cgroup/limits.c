/* Writes the limits to the cell's cgroups. */
#include "resource/cgroup/cgroup.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "resource/slots/slots.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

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

/* Each real disk is limited by itself. What is stacked on one passes its requests down. */
static int limit_disks(const char *cgroup, const char *file, const char *key, int64_t rate)
{
    AUTO_STRINGS struct strings disks = {0};
    int count = 0;

    folder_list("/sys/block", false, &disks);
    STRINGS_EACH (disk, &disks) {
        AUTO_FREE char *folder = path_join("/sys/block", disk);
        AUTO_FREE char *hardware = path_join(folder, "device");
        AUTO_FREE char *number = file_read_in(folder, "dev");

        if (!number || access(hardware, F_OK) < 0)
            continue;

        AUTO_FREE char *rule =
            text_format("%.*s %s%" PRId64, (int)strcspn(number, "\n"), number, key, rate);

        if (file_write_in(cgroup, file, rule) == 0)
            count++;
        else if (error_code() != ENODEV)
            return -1;
    }
    return count ? 0 : fail("this node has no disk of its own");
}

static int limit_reads(const char *cgroup, bool unified, int64_t rate)
{
    static const char file[] = "blkio.throttle.read_bps_device";
    AUTO_FREE char *parent = path_parent(cgroup);

    if (unified)
        return limit_disks(cgroup, "io.max", "rbps=", rate);

    AUTO_FREE char *outer_limit = file_read_in(parent, file);

    return outer_limit && *outer_limit
               ? fail("on cgroup v1, it would get round the read limit of %s", parent)
               : limit_disks(cgroup, file, "", rate);
}

static int limit_writes(const char *cgroup, bool unified, int64_t rate)
{
    return unified ? limit_disks(cgroup, "io.max", "wbps=", rate)
                   : fail("on cgroup v1, buffered writes would get round it");
}

/* Where there is no such controller, the steps' affinity is all that binds them. */
static int confine_to_cores(const struct cell *cell)
{
    const char *parent = cell->cgroups.parents[HIERARCHY_CPUSET];
    AUTO_FREE char *cgroup = cgroup_path(cell, cgroup_home(&cell->cgroups, HIERARCHY_CPUSET), NULL);
    AUTO_FREE char *nodes = parent ? file_read_in(parent, "cpuset.mems") : NULL;

    if (!cgroup)
        return 0;
    /* On version 1 a cgroup takes no process until it has both, and the leaves copy them. */
    if (parent && (!nodes || file_write_in(cgroup, "cpuset.mems", nodes) < 0 ||
                   file_write_in(cgroup, "cgroup.clone_children", "1") < 0))
        return -1;
    return file_write_in(cgroup, "cpuset.cpus", cell->slots.cores) < 0 && error_code() != ENOENT
               ? -1
               : 0;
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
        {"--io-read", HIERARCHY_IO, cell->limits.read_rate, limit_reads},
        {"--io-write", HIERARCHY_IO, cell->limits.write_rate, limit_writes},
    };

    for (size_t i = 0; i < LENGTH(limits); i++) {
        if (!limits[i].value)
            continue;

        enum hierarchy home = cgroup_home(&cell->cgroups, limits[i].controller);
        AUTO_FREE char *cgroup = cgroup_path(cell, home, NULL);

        if (limits[i].apply(cgroup, home == HIERARCHY_UNIFIED, limits[i].value) < 0)
            return fail_in("cannot enforce %s", limits[i].option);
    }
    if (cell->slots.cores && confine_to_cores(cell) < 0)
        return fail_in("cannot keep it to its cores");
    if (slots_are_fenced(&cell->slots) && cgroup_fence(cell, NULL, cell->slots.gpus) < 0)
        return fail_in("cannot close the other GPUs to it");
    return 0;
}

static int confine_leaf(const struct cell *cell, const char *leaf, const char *cores)
{
    enum hierarchy home = cgroup_home(&cell->cgroups, HIERARCHY_CPUSET);
    AUTO_FREE char *top = cgroup_path(cell, home, NULL);
    AUTO_FREE char *cgroup = cgroup_path(cell, home, leaf);

    if (cgroup && home == HIERARCHY_UNIFIED)
        file_write_in(top, "cgroup.subtree_control", "+cpuset");
    return cgroup && file_write_in(cgroup, "cpuset.cpus", cores) < 0 && error_code() != ENOENT ? -1
                                                                                               : 0;
}

int cgroup_limit_leaf(const struct cell *cell, const char *leaf, const struct leaf_limits *limits)
{
    enum hierarchy home = cgroup_home(&cell->cgroups, HIERARCHY_MEMORY);
    AUTO_FREE char *memory = cgroup_path(cell, home, leaf);

    if (limits->memory && limits->memory != cell->limits.memory &&
        (memory ? limit_memory(memory, home == HIERARCHY_UNIFIED, limits->memory)
                : fail("the cell has no memory cgroup")) < 0)
        return fail_in("cannot limit the step's memory");
    if (limits->cores && !text_equal(limits->cores, cell->slots.cores) &&
        confine_leaf(cell, leaf, limits->cores) < 0)
        return fail_in("cannot keep the step to its cores");
    if (cell->slots.gpus && !text_equal(limits->gpus, cell->slots.gpus) &&
        cgroup_fence(cell, leaf, limits->gpus) < 0)
        return fail_in("cannot close the other GPUs to the step");
    return 0;
}
