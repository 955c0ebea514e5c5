#include "slurm/stock.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/process.h"
#include "resource/cgroup/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_job_id(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789")];
}

static void add_job(struct stock_traces *traces, const char *job)
{
    if (!strings_contain(&traces->jobs, job))
        strings_add(&traces->jobs, text_copy(job));
}

/* A folder that is only named by a number may be anybody's. Slurm's has .ns or .JOB in it. */
static int find_folders(const char *base, struct stock_traces *traces)
{
    AUTO_STRINGS struct strings names = {0};

    if (*base != '/' || folder_list(base, false, &names) < 0)
        return *base != '/' || error_code() == ENOENT ? 0 : -1;
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(base, name);
        AUTO_FREE char *pin = path_join(folder, ".ns");
        AUTO_FREE char *files = text_format("%s/.%s", folder, name);
        struct stat status;

        if (is_job_id(name) && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
            status.st_uid == 0 && (lstat(pin, &status) == 0 || lstat(files, &status) == 0)) {
            strings_add(&traces->folders, TAKE(folder));
            add_job(traces, name);
        }
    }
    return 0;
}

static void add_cgroups(const char *pattern, struct stock_traces *traces)
{
    glob_t matches;

    if (glob(pattern, GLOB_ONLYDIR, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        const char *job = text_after(path_name(matches.gl_pathv[i]), "job_");

        if (is_job_id(job)) {
            strings_add(&traces->cgroups, text_copy(matches.gl_pathv[i]));
            add_job(traces, job);
        }
    }
    globfree(&matches);
}

int stock_find_traces(const char *base, const char *node, struct stock_traces *traces)
{
    /* The node's name is there if Slurm was built for several nodes on one machine. */
    AUTO_FREE char *list =
        text_format("/slurm/uid_*/job_* /slurm_%s/uid_*/job_* /system.slice/slurmstepd.scope/job_* "
                    "/system.slice/%s_slurmstepd.scope/job_*",
                    node, node);
    AUTO_STRINGS struct strings relatives = strings_split(list, " ");
    AUTO_STRINGS struct strings patterns = {0};
    AUTO_FREE char *nodes_base = path_join(base, node);

    STRINGS_EACH (relative, &relatives)
        if (cgroup_in_each_hierarchy(relative, &patterns) < 0)
            return -1;
    STRINGS_EACH (pattern, &patterns)
        add_cgroups(pattern, traces);
    return find_folders(base, traces) < 0 ? -1 : find_folders(nodes_base, traces);
}

void stock_free_traces(struct stock_traces *traces)
{
    strings_free(&traces->folders);
    strings_free(&traces->cgroups);
    strings_free(&traces->jobs);
}

/* Whether a descriptor is on a mount that its process cannot see. */
static bool is_in_other_namespace(pid_t pid, const char *fd)
{
    AUTO_FREE char *folder = path_join(process_folder(pid).text, "fdinfo");
    AUTO_FREE char *table = file_read_in(process_folder(pid).text, "mountinfo");
    AUTO_FREE char *line =
        text_format("\n%lld ", (long long)file_read_number(folder, fd, "mnt_id:"));

    return table && !text_after(table, line + 1) && !strstr(table, line);
}

void stock_each_open_broadcast(void (*visit)(const char *path, int64_t bytes, pid_t slurmd,
                                             void *context),
                               void *context)
{
    AUTO_PIDS struct pids all = {0};

    process_list_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        AUTO_FREE char *folder = path_join(process_folder(all.items[i]).text, "fd");
        AUTO_STRINGS struct strings fds = {0};

        if (process_is_roots(all.items[i], "slurmd"))
            folder_list(folder, false, &fds);
        STRINGS_EACH (fd, &fds) {
            AUTO_FREE char *link = path_join(folder, fd);
            char target[PATH_MAX] = "";
            struct statx status;

            if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_BLOCKS, &status) ==
                    0 &&
                S_ISREG(status.stx_mode) && readlink(link, target, sizeof target - 1) > 0 &&
                *target == '/' && !text_after(target, "/memfd:") &&
                is_in_other_namespace(all.items[i], fd))
                visit(target, (int64_t)status.stx_blocks * 512, all.items[i], context);
        }
    }
}
