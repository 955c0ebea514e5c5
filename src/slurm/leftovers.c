#include "slurm/leftovers.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/blockers.h"
#include "linux/event.h"
#include "linux/mount.h"
#include "linux/mountinfo.h"
#include "linux/roster.h"
#include "linux/shared.h"
#include "linux/sysv.h"
#include "linux/tree.h"
#include "linux/tree_size.h"
#include "linux/trust.h"
#include "resource/cgroup/adopted.h"
#include "slurm/controller.h"
#include "slurm/job_cgroup.h"
#include "slurm/stepd.h"
#include "slurm/stock.h"
#include "slurm/vitals.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

const char *const leftover_names[LEFTOVER_KINDS] = {"slurmstepd", "process",   "cgroup", "mount",
                                                    "folder",     "broadcast", "ipc"};

struct inspection {
    const struct config *config;
    void (*visit)(const struct leftover *leftover, void *context);
    void *context;
    struct stock_traces traces;
    struct stepds idle;
    struct strings *unseen;

    /* The job at hand. */
    const char *job;
    bool over;
    bool fix;
};

/* `result` is that of the fix, if there was one. */
static void tell(const struct inspection *inspection, struct leftover leftover, int result)
{
    AUTO_FREE char *failure = result < 0 ? text_copy(error_text()) : NULL;

    leftover.job = inspection->job;
    leftover.over = inspection->over;
    leftover.fixed = inspection->fix && result == 0;
    leftover.failure = failure;
    inspection->visit(&leftover, inspection->context);
    strings_free(&leftover.blockers);
}

static char *describe_process(pid_t pid)
{
    struct process_status status = {0};

    process_status(pid, &status);
    return text_format("%s (pid %d)", status.command, pid);
}

static void inspect_stepds(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->idle.count; i++) {
        const struct stepd *stepd = &inspection->idle.items[i];
        AUTO_FREE char *what =
            text_format("step %s (pid %d) has no task left", stepd->name, (int)stepd->process.pid);

        if (text_equal(stepd->job, inspection->job))
            tell(inspection, (struct leftover){LEFTOVER_STEPD, .what = what, .bytes = -1},
                 inspection->fix ? process_ref_end(stepd->process,
                                                   clock_now() + inspection->config->kill_timeout)
                                 : 0);
    }
}

static int list_processes(const void *adoption, struct pids *pids)
{
    return adoption_list_processes(adoption, pids);
}

static int kill_processes(const struct adoption *adoption, int64_t deadline)
{
    struct retry retry = retry_until(deadline);

    for (bool overdue = false;; overdue = !retry_wait(&retry)) {
        AUTO_PIDS struct pids pids = {0};

        adoption_freeze(adoption);

        int result = adoption_list_processes(adoption, &pids);

        if (result == 0)
            roster_signal(&(struct roster){list_processes, adoption}, &pids, SIGKILL);
        adoption_thaw(adoption);
        if (result < 0 || pids.count == 0)
            return result;
        if (overdue)
            return fail_with(EBUSY, "%zu of its processes did not die", pids.count);
    }
}

static void inspect_processes(const struct inspection *inspection, const struct adoption *adoption)
{
    AUTO_PIDS struct pids pids = {0};
    AUTO_STRINGS struct strings names = {0};
    int result = 0;

    adoption_list_processes(adoption, &pids);
    for (size_t i = 0; i < pids.count; i++)
        strings_add(&names, describe_process(pids.items[i]));
    if (inspection->fix && pids.count)
        result = kill_processes(adoption, clock_now() + inspection->config->kill_timeout);
    STRINGS_EACH (name, &names)
        tell(inspection, (struct leftover){LEFTOVER_PROCESS, .what = name, .bytes = -1}, result);
}

static int remove_cgroup(const struct adoption *adoption, const char *path)
{
    struct retry retry = retry_until(clock_now() + 2 * SECOND);

    while (adoption_remove(adoption, path) < 0)
        if (!retry_wait(&retry))
            return -1;
    return 0;
}

static int unmount(const char *point)
{
    return umount2(point, MNT_DETACH | UMOUNT_NOFOLLOW) < 0 ? fail_errno("cannot unmount it") : 0;
}

static void inspect_mounts(const struct inspection *inspection, const char *folder)
{
    AUTO_FREE char *table = file_read("/proc/self/mountinfo");
    AUTO_STRINGS struct strings points = {0};
    struct mount_entry mount;

    for (char *cursor = table; mountinfo_next(&cursor, &mount);)
        if (path_within(mount.point, folder))
            strings_add(&points, text_copy(mount.point));
    for (size_t i = points.count; i-- > 0;)
        tell(inspection, (struct leftover){LEFTOVER_MOUNT, .what = points.items[i], .bytes = -1},
             inspection->fix ? unmount(points.items[i]) : 0);
}

struct folder_work {
    const char *path;
    struct tree_size *size; /* shared with the errand */
};

static int measure(const void *context, progress_count *progress)
{
    const struct folder_work *work = context;

    return tree_measure(work->path, work->size, progress);
}

static int delete (const void *context, progress_count *progress)
{
    const struct folder_work *work = context;
    AUTO_FREE char *base = path_parent(work->path);

    return trust_path(base) < 0 ? -1 : tree_delete(work->path, progress);
}

static void inspect_folder(const struct inspection *inspection, const struct adoption *adoption,
                           const char *path)
{
    int64_t patience = inspection->config->kill_timeout;
    AUTO_PIDS struct pids members = {0};
    const struct folder_work work = {path, shared_new(sizeof *work.size)};
    struct leftover leftover = {LEFTOVER_FOLDER, .what = path, .bytes = -1};
    struct blockers blockers;

    if (work.size && errand_run(&(struct errand){path, measure, &work, patience}) == 0)
        leftover.bytes = work.size->allocated;
    shared_free(work.size, sizeof *work.size);
    adoption_list_processes(adoption, &members);
    blockers_find_in_folder(path, &members, &blockers);
    for (size_t i = 0; i < blockers.count; i++)
        strings_add(&leftover.blockers, blocker_describe(&blockers.items[i]));
    tell(inspection, leftover,
         inspection->fix ? errand_run(&(struct errand){path, delete, &work, patience, true}) : 0);
}

static struct adoption find_cgroups(const struct inspection *inspection)
{
    struct adoption adoption = {0};

    job_cgroup_prepare_adoption(&adoption);
    STRINGS_EACH (item, &inspection->traces.cgroups)
        if (item_value(item, inspection->job))
            adoption_add(&adoption, item_value(item, inspection->job));
    return adoption;
}

static void inspect_daemons(const struct inspection *inspection)
{
    STRINGS_EACH (item, &inspection->traces.daemons) {
        const char *pid = item_value(item, inspection->job);
        struct process_ref daemon;

        if (!pid || process_ref_of((pid_t)strtol(pid, NULL, 10), &daemon) < 0 ||
            !process_is_roots((pid_t)daemon.pid, "slurmstepd"))
            continue;

        AUTO_FREE char *what = text_format("the keeper of its namespaces (pid %s)", pid);
        int64_t deadline = clock_now() + inspection->config->kill_timeout;

        tell(inspection, (struct leftover){LEFTOVER_STEPD, .what = what, .bytes = -1},
             inspection->fix ? process_ref_end(daemon, deadline) : 0);
    }
}

static void inspect_job(const struct inspection *inspection)
{
    __attribute__((cleanup(adoption_free))) struct adoption adoption = find_cgroups(inspection);
    AUTO_STRINGS struct strings cgroups = adoption_paths(&adoption);

    inspect_daemons(inspection);
    inspect_processes(inspection, &adoption);
    STRINGS_EACH (path, &cgroups)
        tell(inspection, (struct leftover){LEFTOVER_CGROUP, .what = path, .bytes = -1},
             inspection->fix ? remove_cgroup(&adoption, path) : 0);
    STRINGS_EACH (item, &inspection->traces.folders) {
        const char *folder = item_value(item, inspection->job);

        /* On a server, that of a job which is not over may be another node's. */
        if (!folder || access(folder, F_OK) < 0 ||
            (!inspection->over && mount_seems_remote(folder)))
            continue;
        inspect_mounts(inspection, folder);
        inspect_folder(inspection, &adoption, folder);
    }
}

static bool was_idle(const struct stepds *idle, const struct stepd *stepd)
{
    for (size_t i = 0; i < idle->count; i++)
        if (idle->items[i].process.pid == stepd->process.pid)
            return true;
    return false;
}

/* Those with a stopped slurmstepd, or that have shut their socket, may be of a job that is over. */
static bool seems_idle(const struct stepd *stepd)
{
    const struct vitals vitals = vitals_take(stepd);

    if (vitals.activity == ACTIVITY_IDLE_IF_OVER)
        return stepd->kind == STEP_EXTERN && (vitals.is_stopped || !stepd->listens);
    return vitals.activity == ACTIVITY_IDLE;
}

/* Every step is idle for a moment at its start and its end, so it takes two looks. */
static int find_idle_steps(const char *node, struct stepds *idle)
{
    for (int look = 0; look < 2; look++) {
        AUTO_STEPDS struct stepds now = {0};
        size_t kept = 0;

        if (stepds_find_all(node, &now) < 0)
            return -1;
        for (size_t i = 0; i < now.count; i++) {
            bool is_kept =
                seems_idle(&now.items[i]) && (look == 0 || was_idle(idle, &now.items[i]));

            pids_free(&now.items[i].children);
            if (is_kept)
                now.items[kept++] = now.items[i];
        }
        stepds_free(idle);
        *idle = (struct stepds){TAKE(now.items), kept};
        now.count = 0;
        if (!kept)
            break;
        if (look == 0)
            event_wait_readable(-1, clock_now() + 3 * SECOND);
    }
    return 0;
}

/* Looked at afresh for each job, since it may have been requeued meanwhile. */
static bool has_working_step(const struct inspection *inspection)
{
    AUTO_STEPDS struct stepds now = {0};

    if (stepds_find(inspection->config->node, &now) < 0)
        return true;
    for (size_t i = 0; i < now.count; i++)
        if (text_equal(now.items[i].job, inspection->job) &&
            !was_idle(&inspection->idle, &now.items[i]))
            return true;
    return false;
}

static void tell_broadcast(const char *path, int64_t bytes, pid_t slurmd, void *context)
{
    struct leftover leftover = {LEFTOVER_BROADCAST, .what = path, .bytes = bytes};

    strings_add(&leftover.blockers, describe_process(slurmd));
    tell(context, leftover, 0);
}

static void tell_ipc(const struct sysv_object *object, void *context)
{
    AUTO_FREE char *what = text_format(
        "System V %s %" PRId64 " of uid %" PRId64 ", unused; `ipcrm %s %" PRId64 "` removes it",
        object->kind, object->id, object->uid, object->kind, object->id);

    tell(context, (struct leftover){LEFTOVER_IPC, .what = what, .bytes = object->bytes}, 0);
}

/* Slurm takes a moment to end a job's steps. One that outlasts this may be deadlocked. */
static bool outlives_its_job(const struct inspection *inspection)
{
    for (struct retry retry = retry_until(clock_now() + 3 * SECOND); has_working_step(inspection);)
        if (!retry_wait(&retry))
            return true;
    return false;
}

static void inspect_job_at_hand(struct inspection *inspection)
{
    inspect_stepds(inspection);
    if (inspection->over && outlives_its_job(inspection)) {
        inspection->over = inspection->fix = false;
        tell(inspection,
             (struct leftover){LEFTOVER_STEPD,
                               .what = "a step is still there, although the job has ended",
                               .bytes = -1},
             0);
    } else if (has_working_step(inspection) ||
               (!inspection->over && stepds_have_job(&inspection->idle, inspection->job, 0))) {
        return;
    }
    inspect_job(inspection);
}

static void inspect_jobs(struct inspection *inspection, const struct controller *controller,
                         bool fix)
{
    AUTO_STRINGS struct strings runs = {0};
    bool answered = controller_list_jobs(controller, &runs) == 0;

    if (!answered)
        strings_add(inspection->unseen, text_format("which jobs are over: %s", error_text()));
    for (size_t i = 0; i < inspection->idle.count; i++)
        if (!strings_contain(&inspection->traces.jobs, inspection->idle.items[i].job))
            strings_add(&inspection->traces.jobs, text_copy(inspection->idle.items[i].job));
    STRINGS_EACH (job, &inspection->traces.jobs) {
        inspection->job = job;
        inspection->over = answered && !strings_contain(&runs, job);
        /* Fixing the jobs before it may have taken long. */
        if (fix && inspection->over) {
            strings_free(&runs);
            answered = controller_list_jobs(controller, &runs) == 0;
            inspection->over = answered && !strings_contain(&runs, job);
        }
        inspection->fix = fix && inspection->over;
        inspect_job_at_hand(inspection);
    }
    inspection->job = NULL;
    inspection->over = inspection->fix = false;
}

void leftovers_visit(const struct config *config, bool fix, struct strings *unseen,
                     void (*visit)(const struct leftover *leftover, void *context), void *context)
{
    /* The whole cluster, since another node's job may have its folder in the same base. */
    const struct controller controller = {slurm_conf_path(), config->scheduler_bin_dir};
    struct inspection inspection = {config, visit, context, .unseen = unseen};

    /* Before the controller is asked, so that a job that starts meanwhile is not among them. */
    stock_find_traces(config, &controller, &inspection.traces, unseen);
    if (find_idle_steps(config->node, &inspection.idle) == 0)
        inspect_jobs(&inspection, &controller, fix);
    else
        strings_add(unseen, text_format("any job: %s", error_text()));
    stock_each_open_broadcast(tell_broadcast, &inspection);
    if (sysv_each_abandoned(tell_ipc, &inspection) < 0)
        strings_add(unseen, text_format("System V objects: %s", error_text()));
    stock_free_traces(&inspection.traces);
    stepds_free(&inspection.idle);
}
