#include "resource/cgroup/layout.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/mountinfo.h"

#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

const char *const hierarchy_names[HIERARCHY_COUNT] = {
    [HIERARCHY_UNIFIED] = "",      [HIERARCHY_FREEZER] = "freezer", [HIERARCHY_CPUACCT] = "cpuacct",
    [HIERARCHY_MEMORY] = "memory", [HIERARCHY_CPU] = "cpu",         [HIERARCHY_PIDS] = "pids",
    [HIERARCHY_CPUSET] = "cpuset", [HIERARCHY_IO] = "blkio",        [HIERARCHY_DEVICES] = "devices",
};

/* Lines of "NUMBER:CONTROLLERS:PATH". */
static void parse_membership(char *text, const char **paths)
{
    for (char *line = strsep(&text, "\n"); line; line = strsep(&text, "\n")) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");

        for (enum hierarchy hierarchy = 0; line && hierarchy < HIERARCHY_COUNT; hierarchy++)
            if (hierarchy == HIERARCHY_UNIFIED
                    ? !*controllers
                    : text_has_word(controllers, ",", hierarchy_names[hierarchy]))
                paths[hierarchy] = line;
    }
}

static bool is_mount_of(const struct mount_entry *mount, enum hierarchy hierarchy)
{
    if (hierarchy == HIERARCHY_UNIFIED)
        return text_equal(mount->type, "cgroup2");
    return text_equal(mount->type, "cgroup") &&
           text_has_word(mount->options, ",", hierarchy_names[hierarchy]);
}

/* A later mount may hide it. */
static bool is_reachable(const char *cgroup)
{
    struct statfs status;

    return statfs(cgroup, &status) == 0 &&
           (status.f_type == CGROUP_SUPER_MAGIC || status.f_type == CGROUP2_SUPER_MAGIC);
}

static void consider(const struct mount_entry *mount, const char **paths, struct layout *layout)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        if (!paths[hierarchy] || !is_mount_of(mount, hierarchy))
            continue;

        /* In a container the mount shows only a part of the hierarchy. */
        const char *rest = path_within(paths[hierarchy], mount->root);
        AUTO_FREE char *cgroup = rest ? path_join(mount->point, rest) : NULL;

        if (cgroup && is_reachable(cgroup)) {
            layout->mounts[hierarchy] = text_copy(mount->point);
            layout->cgroups[hierarchy] = TAKE(cgroup);
            paths[hierarchy] = NULL;
        }
    }
}

static bool lacks_some(const char *const *paths)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        if (paths[hierarchy])
            return true;
    return false;
}

int layout_read(const char *process, struct layout *layout)
{
    AUTO_FREE char *membership = file_read_in(process, "cgroup");
    const char *paths[HIERARCHY_COUNT] = {0};
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    struct mount_entry mount;

    layout_free(layout);
    if (!membership)
        return -1;
    parse_membership(membership, paths);

    FILE *mounts = fopen("/proc/self/mountinfo", "re");

    if (!mounts)
        return fail_errno("cannot open /proc/self/mountinfo");
    /* No further than need be: thousands of cells' pins may follow. */
    while (lacks_some(paths) && getline(&line, &size, mounts) > 0)
        if (mountinfo_next(&(char *){line}, &mount))
            consider(&mount, paths, layout);

    int result = ferror(mounts) ? fail_errno("cannot read /proc/self/mountinfo") : 0;

    fclose(mounts);
    return result;
}

void layout_free(struct layout *layout)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        free_pointer(&layout->mounts[hierarchy]);
        free_pointer(&layout->cgroups[hierarchy]);
    }
}
