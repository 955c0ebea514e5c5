#include "slurm/job_cgroup.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "resource/cgroup/layout.h"
#include "resource/cgroup/tree.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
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

static char *job_cgroup_in(const char *process, const char *job)
{
    AUTO_FREE char *membership = file_read_in(process, "cgroup");
    char *rest = membership;

    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        const char *path = strchr(line, '/');
        char *found = path && strstr(path, "slurm") ? job_part_of(path, job) : NULL;

        if (found)
            return found;
    }
    return NULL;
}

char *job_cgroup_of(pid_t pid, const char *job)
{
    return job_cgroup_in(process_folder(pid).text, job);
}

char *job_cgroup_of_self(const char *job)
{
    const char *given = getenv(JOB_CGROUP_VARIABLE);

    return given ? text_copy(given) : job_cgroup_in("/proc/self", job);
}

/* To where a slurmstepd goes at its end: on version 2 the cgroup `system` beside the jobs', and on
 * version 1 the root. */
bool job_cgroup_leave(const char *job)
{
    AUTO_FREE char *own = job_cgroup_of_self(job);
    AUTO_STRINGS struct strings paths = {0};

    if (own)
        cgroup_in_each_hierarchy(own, &paths);
    STRINGS_EACH (path, &paths) {
        AUTO_FREE char *system = path_join(path, "../system");
        AUTO_FREE char *root = text_copy_part(path, strlen(path) - MIN(strlen(own), strlen(path)));

        if (access(path, F_OK) == 0 && file_write_in(system, "cgroup.procs", "0") < 0)
            file_write_in(root, "cgroup.procs", "0");
    }
    return own;
}

void job_cgroup_prepare_adoption(struct adoption *adoption)
{
    adoption->spared_daemon = text_copy("slurmstepd");
    /* Version 1 has a folder for each user. */
    adoption->shared_prefix = text_copy("uid_");
}

static void add_scopes(const char *root, const char *prefix, struct strings *scopes)
{
    AUTO_FREE char *pattern = text_format("%s/*/%sslurmstepd.scope", root, prefix);
    glob_t matches;

    if (glob(pattern, GLOB_ONLYDIR, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        strings_add(scopes, text_copy(path_within(matches.gl_pathv[i], root)));
    globfree(&matches);
}

/* CgroupSlice may have put them in any slice. */
struct strings job_cgroup_scopes(const char *node)
{
    __attribute__((cleanup(layout_free))) struct layout layout = {0};
    /* The node's name is there if Slurm was built for several nodes on one machine. */
    AUTO_FREE char *prefix = text_format("%s_", node);
    struct strings scopes = {0};

    if (layout_read("/proc/self", &layout) == 0 && layout.mounts[HIERARCHY_UNIFIED]) {
        add_scopes(layout.mounts[HIERARCHY_UNIFIED], prefix, &scopes);
        add_scopes(layout.mounts[HIERARCHY_UNIFIED], "", &scopes);
    }
    return scopes;
}
