#include "slurm/job_cgroup.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/mountinfo.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* It is job_ID; or, from Slurm 26.05 on version 2, an id of another kind above the step's. */
static char *job_part_of(const char *cgroup, const char *job)
{
    AUTO_FREE char *wanted = text_format("job_%s", job);
    bool below_is_step = false;

    for (AUTO_FREE char *at = text_copy(cgroup); at[0] == '/' && at[1];
         text_replace(&at, path_parent(at))) {
        const char *name = path_name(at);

        if (text_equal(name, wanted) || (below_is_step && !text_after(name, "job_")))
            return TAKE(at);
        if (below_is_step)
            break;
        below_is_step = text_after(name, "step_");
    }
    return NULL;
}

char *job_cgroup_of_self(const char *job)
{
    AUTO_FREE char *membership = file_read("/proc/self/cgroup");
    char *rest = membership;

    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        const char *path = strchr(line, '/');
        char *found = path && strstr(path, "slurm") ? job_part_of(path, job) : NULL;

        if (found)
            return found;
    }
    return NULL;
}

int job_cgroup_in_each_hierarchy(const char *relative, struct strings *paths)
{
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo");
    struct mount_entry mount;

    if (!mounts)
        return -1;
    for (char *cursor = mounts; mountinfo_next(&cursor, &mount);) {
        const char *rest = path_within(relative, mount.root);

        if (rest && text_has_word("cgroup cgroup2", " ", mount.type))
            strings_add(paths, path_join(mount.point, rest));
    }
    return 0;
}

void job_cgroup_tidy_parent(const char *path)
{
    AUTO_FREE char *user = path_parent(path);
    AUTO_FREE char *slurm = path_parent(user);
    AUTO_FREE char *root = path_parent(slurm);
    AUTO_CLOSE int lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* Slurm holds that lock while it makes a job's cgroup. */
    if (text_after(path_name(user), "uid_") && lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        rmdir(user);
}
