#include "resource/members/members.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/roster.h"
#include "resource/cgroup/cgroup.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MARK "JOBCELL_CELL"

#define LONGEST_CHASE (SECOND / 20)

enum {
    CHASE_TRIES = 64,
    CHASE_DEPTH = 4, /* others on the node take PIDs too */
};

const char *members_mark(const struct cell *cell, const char *leaf)
{
    /* Some of the administrator's hooks run outside the PID namespace. */
    return cgroup_tracks(cell) || (cell->namespaces.pid && !text_equal(leaf, ASIDE)) ? NULL : MARK;
}

static bool descends_from(pid_t ancestor, struct process_status status)
{
    while (status.parent != ancestor)
        if (status.parent <= 1 || process_status(status.parent, &status) < 0)
            return false;
    return true;
}

static bool is_in_pid_namespace(const struct cell *cell, pid_t pid)
{
    struct process_status status;

    if (pid == cell->namespaces.holder.pid ||
        process_namespace(pid, "pid") != cell->namespaces.pid || process_status(pid, &status) < 0)
        return false;
    /* The holder's zombies count until it has reaped them, and their usage with them. The
     * namespace ends with the holder, and the next one may get the same number. */
    return (!status.exited || status.parent == cell->namespaces.holder.pid) &&
           process_ref_alive(cell->namespaces.holder);
}

/* What tells the cell's processes without a look at their namespaces. */
struct likeness {
    int pid_depth;
    int64_t first_mount;
};

static struct likeness likeness_of_holder(const struct cell *cell)
{
    pid_t holder = (pid_t)cell->namespaces.holder.pid;

    return (struct likeness){process_pid_depth(holder), process_first_mount(holder)};
}

/* For those in a PID namespace that the job has made, and those whose namespaces we may not see, as
 * with a program that its user cannot read. No child can leave the cell's namespace, so it is
 * enough that the eldest ancestor at its depth is in there: the holder, or a step's command. If
 * that is hidden too, being in the cell's mount namespace counts. */
static bool descends_from_inside(const struct cell *cell, struct likeness holder, pid_t pid)
{
    struct process_status status;

    if (pid == cell->namespaces.holder.pid || process_pid_depth(pid) < holder.pid_depth ||
        process_status(pid, &status) < 0 || status.exited)
        return false;
    while (process_pid_depth(status.parent) >= holder.pid_depth) {
        pid = status.parent;
        if (process_status(pid, &status) < 0)
            return false;
    }

    int64_t number = process_namespace(pid, "pid");
    bool is_inside = number < 0 ? process_first_mount(pid) == holder.first_mount
                                : number == cell->namespaces.pid;

    return is_inside && process_ref_alive(cell->namespaces.holder);
}

static bool is_marked(const struct cell *cell, pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/environ", pid);
    AUTO_FREE char *mark = text_format(MARK "=%s", cell->name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *environment = fd >= 0 ? file_read_fd(fd, path, 64 << 20, &length) : NULL;

    return environment && memmem(environment, length, mark, strlen(mark) + 1);
}

static bool is_our_descendant(const struct cell *cell, pid_t pid)
{
    struct process_status status;

    if (pid == cell->namespaces.holder.pid || pid == cell->life.warden.pid ||
        pid == cell->account.sampler.pid || process_status(pid, &status) < 0 || status.exited)
        return false;
    return descends_from(getpid(), status);
}

static bool is_member(const struct cell *cell, pid_t pid, bool marked)
{
    if (cell->namespaces.pid ? is_in_pid_namespace(cell, pid)
                             : cell->life.we_are_subreaper && is_our_descendant(cell, pid))
        return true;
    return marked && pid != getpid() && is_marked(cell, pid);
}

static char *own_proc(const struct cell *cell)
{
    return path_join(process_folder((pid_t)cell->namespaces.holder.pid).text, "root/proc");
}

/* The cell's own /proc answers at once, however many processes the node has. Where the cell has
 * none, the list stays empty. */
static void list_own_proc(const struct cell *cell, struct pids *inside)
{
    AUTO_FREE char *proc = own_proc(cell);

    if (cell->namespaces.pid)
        process_list_in(proc, inside);
}

static bool has_other_or_hidden_namespace(const struct cell *cell, const struct pids *inside)
{
    AUTO_FREE char *proc = own_proc(cell);

    for (size_t i = 0; i < inside->count; i++) {
        int64_t number = process_namespace_in(proc, inside->items[i], "pid");
        AUTO_FREE char *folder = text_format("%s/%d", proc, inside->items[i]);

        /* One that has just gone gives the same error as one that is hidden. */
        if (number != cell->namespaces.pid && access(folder, F_OK) == 0)
            return true;
    }
    return false;
}

int members_list(const struct cell *cell, const char *leaf, struct pids *pids)
{
    AUTO_PIDS struct pids inside = {0};
    AUTO_PIDS struct pids all = {0};
    bool marked = members_mark(cell, leaf);

    if (cgroup_tracks(cell))
        return cgroup_list_processes(cell, leaf, pids);
    list_own_proc(cell, &inside);
    /* That is the holder. */
    if (!marked && inside.count == 1 && inside.items[0] == 1)
        return 0;
    if (process_list_all(&all) < 0)
        return -1;

    /* Asking every process for its ancestors takes many times as long. */
    struct likeness holder = {0};

    if (has_other_or_hidden_namespace(cell, &inside))
        holder = likeness_of_holder(cell);

    /* A holder that has just gone has none, and everything would be like it. */
    bool goes_by_descent = holder.pid_depth > 1 && holder.first_mount >= 0;

    for (size_t i = 0; i < all.count; i++)
        if (is_member(cell, all.items[i], marked) ||
            (goes_by_descent && descends_from_inside(cell, holder, all.items[i])))
            pids_add(pids, all.items[i]);

    return 0;
}

/* A process that forks and exits over and over is in no listing: each of its PIDs is gone before
 * its turn comes. So a listing is only complete if no member was born while it was made.
 * A subreaper cannot see births, but then one of its children has ended. A cgroup has a watch. */
static int list_and_judge(const struct cell *cell, const char *leaf, struct pids *pids,
                          bool *is_complete)
{
    AUTO_PIDS struct pids before = {0};
    AUTO_PIDS struct pids after = {0};

    *is_complete = true;
    if (cgroup_tracks(cell))
        return members_list(cell, leaf, pids);
    list_own_proc(cell, &before);
    if (members_list(cell, leaf, pids) < 0)
        return -1;
    list_own_proc(cell, &after);
    if (cell->namespaces.pid)
        *is_complete =
            pids_contain_all(&before, &after) || !process_ref_alive(cell->namespaces.holder);
    else if (cell->life.we_are_subreaper)
        *is_complete = !children_have_ended();
    return 0;
}

struct selection {
    const struct cell *cell;
    const char *leaf;
};

static int list_selection(const void *context, struct pids *pids)
{
    const struct selection *selection = context;

    return members_list(selection->cell, selection->leaf, pids);
}

static void signal_listed(const struct cell *cell, const char *leaf, const struct pids *pids,
                          int number)
{
    roster_signal(&(struct roster){list_selection, &(struct selection){cell, leaf}}, pids, number);
}

void members_terminate(const struct cell *cell, const char *leaf, const struct pids *pids)
{
    signal_listed(cell, leaf, pids, SIGTERM);
    cgroup_thaw(cell, leaf);
}

void members_signal(const struct cell *cell, const char *command, int number)
{
    AUTO_PIDS struct pids all = {0};
    AUTO_PIDS struct pids chosen = {0};
    struct process_status status;

    members_list(cell, NULL, &all);
    for (size_t i = 0; i < all.count; i++)
        if (!command ||
            (process_status(all.items[i], &status) == 0 && text_equal(status.command, command)))
            pids_add(&chosen, all.items[i]);
    signal_listed(cell, NULL, &chosen, number);
}

/* Without pidfds a second listing makes a PID no surer than a fresh one is, and it loses the race
 * with a fork storm that cannot be frozen, whose PIDs do not last from one listing to the next. */
static void kill_listed_at_once(const struct pids *pids)
{
    for (size_t i = 0; i < pids->count; i++)
        process_signal(pids->items[i], -1, SIGKILL);
}

/* What is too quick for a listing has one of the node's newest PIDs. */
static void chase_newest(const struct cell *cell, const char *leaf)
{
    int64_t deadline = clock_now() + LONGEST_CHASE;
    pid_t seen = 0;

    for (int try = 0; try < CHASE_TRIES && clock_now() < deadline; try++) {
        pid_t newest = process_newest();

        for (pid_t pid = newest; pid > MAX(newest - CHASE_DEPTH, 1) && pid != seen; pid--) {
            AUTO_CLOSE int pidfd = process_open(pid);

            if (is_member(cell, pid, members_mark(cell, leaf)))
                process_signal(pid, pidfd, SIGKILL);
        }
        /* A PID is given out a little before its process can be seen. */
        seen = newest - 1;
    }
    /* Its zombies would lengthen the next listing. */
    event_wait(-1, 0, 0);
}

static void kill_once(const struct cell *cell, const char *leaf)
{
    AUTO_PIDS struct pids pids = {0};
    bool has_pidfds = process_has_pidfds();

    if (!cgroup_kill(cell, leaf))
        cgroup_freeze(cell, leaf);
    members_list(cell, leaf, &pids);
    if (has_pidfds)
        signal_listed(cell, leaf, &pids, SIGKILL);
    else
        kill_listed_at_once(&pids);
    /* On version 1, a frozen process does not die until it is thawed. */
    cgroup_thaw(cell, leaf);
}

static int wait_until_empty(const struct cell *cell, const char *leaf, int64_t deadline,
                            bool killing)
{
    struct retry retry = retry_until(deadline);

    /* On a crowded node one round may outlast the deadline, so the verdict needs a fresh look. */
    for (bool overdue = false;;) {
        AUTO_PIDS struct pids pids = {0};
        AUTO_CLOSE int watch = cgroup_watch(cell, leaf);
        bool is_complete = false;

        if (list_and_judge(cell, leaf, &pids, &is_complete) < 0)
            return -1;
        if (pids.count == 0 && is_complete && watch < 0)
            return 0;
        if (overdue)
            return fail_with(EBUSY, "%zu of its processes did not die", MAX(pids.count, 1));
        if (killing && !is_complete)
            chase_newest(cell, leaf);
        if (killing)
            kill_once(cell, leaf);
        retry.fd = watch;
        retry.events = POLLPRI;
        overdue = !retry_wait(&retry);
    }
}

int members_wait(const struct cell *cell, const char *leaf, int64_t deadline)
{
    return wait_until_empty(cell, leaf, deadline, false);
}

int members_kill(const struct cell *cell, const char *leaf, int64_t deadline)
{
    return wait_until_empty(cell, leaf, deadline, true);
}
