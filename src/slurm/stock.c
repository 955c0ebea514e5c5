#include "slurm/stock.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/dir_conf.h"
#include "linux/machine.h"
#include "linux/process.h"
#include "resource/cgroup/tree.h"
#include "slurm/slurmd_options.h"
#include "slurm/stepd.h"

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

static bool is_sluid(const char *name)
{
    return strlen(name) == 14 && *name == 's' &&
           !name[1 + strspn(name + 1, "0123456789ABCDEFGHJKMNPQRSTVWXYZ")];
}

static void add_trace(struct stock_traces *traces, struct strings *list, const char *job,
                      const char *what)
{
    AUTO_FREE char *item = text_format("%s=%s", job, what);

    if (!strings_contain(list, item))
        strings_add(list, TAKE(item));
    if (!strings_contain(&traces->jobs, job))
        strings_add(&traces->jobs, text_copy(job));
}

/* A folder that is only named by a number may be anybody's. Slurm's has .ns or .JOB in it, or in a
 * private folder's own base, that folder's path with _ for each /. */
static bool is_slurms(const char *folder, const char *job)
{
    AUTO_STRINGS struct strings names = {0};
    struct stat status;

    if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != 0)
        return false;
    folder_list(folder, false, &names);
    STRINGS_EACH (name, &names)
        if (text_equal(name, ".ns") || text_equal(text_after(name, "."), job) ||
            (*name == '_' && (status.st_mode & ALLPERMS) == S_IRWXU))
            return true;
    return false;
}

static void find_folders_in(const char *base, struct stock_traces *traces, struct strings *unseen)
{
    AUTO_STRINGS struct strings names = {0};

    if (folder_list(base, false, &names) < 0 && error_code() != ENOENT)
        strings_add(unseen, text_format("jobs' folders: %s", error_text()));
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(base, name);

        if (is_job_id(name) && is_slurms(folder, name))
            add_trace(traces, &traces->folders, name, folder);
    }
}

/* The node's name is added if Slurm was built for several nodes on one machine. */
static void find_folders(const char *base, const char *node, struct stock_traces *traces,
                         struct strings *unseen)
{
    AUTO_FREE char *nodes_base = path_join(base, node);

    find_folders_in(base, traces, unseen);
    find_folders_in(nodes_base, traces, unseen);
}

static void find_all_folders(const struct config *config, struct stock_traces *traces,
                             struct strings *unseen)
{
    const char *base = config->base_path;
    AUTO_FREE char *slurms =
        text_equal(path_name(base), SHELTER) ? path_parent(base) : text_copy(base);

    if (*slurms == '/')
        find_folders(slurms, config->node, traces, unseen);
    STRINGS_EACH (text, &config->dir_confs) {
        AUTO_DIR_CONF struct dir_conf conf = {0};

        if (dir_conf_parse(text, &conf) < 0 || !conf.base)
            continue;
        config_expand(&conf.base, 'h', machine_name());
        config_expand(&conf.base, 'n', config->node);
        find_folders(conf.base, config->node, traces, unseen);
    }
}

static void add_matches(const char *relative, struct strings *paths)
{
    AUTO_STRINGS struct strings patterns = {0};
    glob_t matches;

    cgroup_in_each_hierarchy(relative, &patterns);
    STRINGS_EACH (pattern, &patterns) {
        if (glob(pattern, GLOB_ONLYDIR, NULL, &matches) != 0)
            continue;
        for (size_t i = 0; i < matches.gl_pathc; i++)
            strings_add(paths, text_copy(matches.gl_pathv[i]));
        globfree(&matches);
    }
}

/* The cgroups that have those of the jobs in them. Returns whether Slurm has any at all. */
static bool find_parents(const char *node, struct strings *parents)
{
    AUTO_FREE char *list =
        text_format("/slurm /slurm_%s /*/slurmstepd.scope /*/%s_slurmstepd.scope", node, node);
    AUTO_STRINGS struct strings relatives = strings_split(list, " ");

    STRINGS_EACH (relative, &relatives) {
        AUTO_FREE char *users = path_join(relative, "uid_*");

        add_matches(relative, parents);
        add_matches(users, parents);
    }
    return parents->count;
}

/* On version 1, Slurm's own come and go with the jobs. So their absence means something only while
 * a step is running, or where no hierarchy is in sight. */
static bool could_have_cgroups_elsewhere(const char *node)
{
    AUTO_STRINGS struct strings roots = {0};
    AUTO_STEPDS struct stepds stepds = {0};

    return cgroup_in_each_hierarchy("/", &roots) < 0 || !roots.count ||
           stepds_find(node, &stepds) < 0 || stepds.count;
}

static void find_cgroups(const struct controller *controller, const char *node,
                         struct stock_traces *traces, struct strings *unseen)
{
    AUTO_STRINGS struct strings parents = {0};
    AUTO_STRINGS struct strings sluids = {0};
    bool has_asked = false;
    bool has_answer = false;

    if (!find_parents(node, &parents) && could_have_cgroups_elsewhere(node))
        strings_add(
            unseen,
            text_format("jobs' cgroups: Slurm has none for node %s in the usual places", node));
    STRINGS_EACH (parent, &parents) {
        AUTO_STRINGS struct strings names = {0};

        folder_list(parent, true, &names);
        STRINGS_EACH (name, &names) {
            AUTO_FREE char *path = path_join(parent, name);

            if (is_job_id(text_after(name, "job_")))
                add_trace(traces, &traces->cgroups, text_after(name, "job_"), path);
            if (!is_sluid(name))
                continue;
            has_answer = has_asked ? has_answer : controller_list_sluids(controller, &sluids) == 0;
            has_asked = true;
            if (has_answer)
                add_trace(traces, &traces->cgroups, items_text(&sluids, name, name), path);
            else
                strings_add(unseen,
                            text_format("%s: the controller does not say whose it is", path));
        }
    }
}

/* namespace/linux keeps one, titled [JOB:namespace], as process 1 of the job. */
static void find_daemons(struct stock_traces *traces)
{
    AUTO_PIDS struct pids all = {0};

    process_list_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (!process_is_roots(all.items[i], "slurmstepd"))
            continue;

        AUTO_STRINGS struct strings words = command_line_of(all.items[i]);
        const char *title = words.count ? text_after(words.items[0], "slurmstepd: [") : NULL;
        AUTO_FREE char *job = title ? text_copy_part(title, strcspn(title, ":")) : NULL;
        AUTO_FREE char *pid = text_format("%d", (int)all.items[i]);

        if (is_job_id(job) && strstr(title, ":namespace]"))
            add_trace(traces, &traces->daemons, job, pid);
    }
}

void stock_find_traces(const struct config *config, const struct controller *controller,
                       struct stock_traces *traces, struct strings *unseen)
{
    find_cgroups(controller, config->node, traces, unseen);
    find_all_folders(config, traces, unseen);
    find_daemons(traces);
}

void stock_free_traces(struct stock_traces *traces)
{
    strings_free(&traces->folders);
    strings_free(&traces->cgroups);
    strings_free(&traces->daemons);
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
