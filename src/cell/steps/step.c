#include "cell/steps/step.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/cpus.h"
#include "linux/fds.h"
#include "linux/machine.h"
#include "linux/signals.h"
#include "linux/terminal.h"
#include "record/record.h"
#include "resource/cgroup/cgroup.h"
#include "resource/namespace/enter.h"
#include "resource/namespace/namespace.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Entering a mount namespace resets the working directory. */
struct work_dir {
    const char *path;
    struct stat status;
    int restored;
};

/* The C library's getcwd would find a path all the same. */
static bool is_beneath_our_root(void)
{
    char path[PATH_MAX] = "";

    return syscall(SYS_getcwd, path, sizeof path) > 0 && *path == '/';
}

/* Tried with root's rights, so that a job keeps a working directory that its user could not
 * walk to, as under sudo. The path is the job's to redirect, hence the comparison. Through
 * /proc/PID/root it could even lead to the same folder among the mounts of another's cell.
 * Returns whether we are there, or -1. */
static int return_to_same_folder(const struct work_dir *work_dir)
{
    AUTO_CLOSE int fd = open(work_dir->path, O_PATH | O_DIRECTORY);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0 || status.st_ino != work_dir->status.st_ino ||
        status.st_dev != work_dir->status.st_dev || fchdir(fd) < 0)
        return 0;
    if (is_beneath_our_root())
        return 1;
    return chdir("/") < 0 ? fail_errno("cannot enter /") : 0;
}

static int settle(const struct cell *cell, const struct work_dir *work_dir)
{
    AUTO_FREE char *tmpdir = namespace_tmpdir(cell);

    if (!work_dir->restored && (cell->namespaces.mount || *work_dir->path) &&
        chdir(work_dir->path) < 0) {
        log_line("cell %s: the working directory is not in the cell; starting in %s", cell->id,
                 tmpdir);
        if (chdir(tmpdir) < 0 || setenv("PWD", tmpdir, 1) < 0)
            return fail_errno("cannot enter %s", tmpdir);
    }
    return 0;
}

/* Only a new process can be in another PID namespace. It becomes our parent's child. */
static int fork_into_pid_namespace(int channel)
{
    char number[16] = "";
    pid_t pid = child_clone(CLONE_PARENT);

    if (pid > 0)
        _exit(0);
    /* /proc is still the host's, and so gives the PID that our parent sees. */
    if (pid < 0 || readlink("/proc/self", number, sizeof number - 1) < 0)
        return fail_errno("cannot start a process in its PID namespace");
    pid = (pid_t)strtol(number, NULL, 10);
    return file_write_all(channel, &pid, sizeof pid);
}

static int join_cgroups_and_user_namespace(struct cell *cell, const struct step *step,
                                           bool born_inside)
{
    if (step->stays_on_host)
        return cgroup_join(cell, step->leaf, born_inside);
    if (!cell->namespaces.pid)
        return cgroup_join(cell, step->leaf, born_inside) < 0
                   ? -1
                   : namespace_enter_user_and_pid(&cell->namespaces);
    if (namespace_enter_user_and_pid(&cell->namespaces) < 0 ||
        fork_into_pid_namespace(step->channel) < 0)
        return -1;
    return cgroup_join(cell, step->leaf, false);
}

static void keep_to_cores(const struct cell *cell, const struct step *step)
{
    const char *cores = step->limits ? step->limits->cores : cell->slots.cores;
    cpu_set_t cpus = cpus_parse(cores);

    if (cores && sched_setaffinity(0, sizeof cpus, &cpus) < 0)
        log_line("cell %s: cannot bind to CPUs %s: %s", cell->id, cores, strerror(errno));
}

static int enter(struct cell *cell, struct step *step, bool born_inside)
{
    struct work_dir work_dir = {.path = step->work_dir};
    bool other_user = cell_is_for_other_user(cell) && !step->keeps_rights;

    stat(".", &work_dir.status);
    if (other_user && (user_join_groups(&cell->user) < 0 || terminal_forbid_typing() < 0))
        return -1;
    if (join_cgroups_and_user_namespace(cell, step, born_inside) < 0 || record_refresh(cell) < 0)
        return -1;
    /* Read only now that a teardown would see us: see cell_close. */
    if (cell_is_closed(cell) && !step->part_of_teardown)
        return fail("it is ending, and takes no more steps");
    /* What comes next may block, and must not keep the cell's locks meanwhile. */
    close_fd(&cell->file.fd);
    close_fd(&cell->scratch.lock);
    if (step->work_dir)
        keep_to_cores(cell, step);
    if (!step->keeps_rights && scratch_confine(&cell->scratch) < 0)
        return -1;
    step->host_fd = -1;
    /* A link of the user's could lead through /proc/self/fd to what root has open. */
    if (other_user && step->open_on_host)
        fds_close_except(
            (const int[]){step->channel, cell->namespaces.mount_fd, cell->namespaces.ipc_fd}, 3);
    if (step->open_on_host && (step->host_fd = step->open_on_host(cell, step)) < 0)
        return -1;
    if (!step->stays_on_host && namespace_enter_mount_and_ipc(cell) < 0)
        return -1;
    if (work_dir.path && !step->work_dir_is_users_word &&
        (work_dir.restored = return_to_same_folder(&work_dir)) < 0)
        return -1;
    step_close_descriptors(step, step->is_from_session && !other_user);
    if (other_user && user_become(&cell->user) < 0)
        return -1;
    return work_dir.path ? settle(cell, &work_dir) : 0;
}

/* In one byte, which receive_inner_pid cannot take for a PID. */
static void tell_arrival(const struct step *step, enum step_arrival arrival)
{
    unsigned char byte = (unsigned char)arrival;

    send(step->channel, &byte, 1, MSG_NOSIGNAL);
}

static _Noreturn void be_step(struct cell *cell, struct step *step, bool born_inside)
{
    char released = 0;

    if (enter(cell, step, born_inside) < 0) {
        log_line("cell %s: %s", cell->id, error_text());
        tell_arrival(step, STEP_REFUSED);
        _exit(EXIT_OWN_FAILURE);
    }
    if (TEMP_FAILURE_RETRY(read(step->channel, &released, 1)) != 1)
        _exit(EXIT_OWN_FAILURE);
    /* No earlier: a parent that closes its end with this unread would make that read fail. */
    tell_arrival(step, STEP_ADMITTED);
    if (step_has_own_group(cell, step) && setpgid(0, 0) == 0)
        terminal_give(getpid());
    close(step->channel);
    _exit(step->body(cell, step));
}

/* Not through event_wait, which could reap the inner process before we know that it is ours. */
static pid_t receive_inner_pid(int channel)
{
    struct pollfd answer = {.fd = channel, .events = POLLIN};
    pid_t pid = 0;

    if (TEMP_FAILURE_RETRY(poll(&answer, 1, MINUTE)) != 1 ||
        TEMP_FAILURE_RETRY(read(channel, &pid, sizeof pid)) != sizeof pid)
        return fail("cannot start a process in it");
    return pid;
}

struct leaf_name step_new_leaf(const char *prefix)
{
    struct leaf_name name;

    snprintf(name.text, sizeof name.text, "%s%08" PRIx32, prefix, machine_random());
    return name;
}

int step_spawn(struct cell *cell, struct step *step)
{
    bool born_inside = false;
    int ends[2];

    step->channel = -1;
    if (text_equal(step->leaf, ASIDE) && !cell->cgroups.has_aside) {
        cell->cgroups.has_aside = true;
        if (record_note(cell, &cell->cgroups.has_aside) < 0)
            return -1;
    }
    if ((!step->stays_on_host && namespace_open(cell) < 0) ||
        cgroup_make_leaf(cell, step->leaf) < 0 ||
        (step->limits && cgroup_limit_leaf(cell, step->leaf, step->limits) < 0))
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot make a socket");

    AUTO_CLOSE int channel = ends[0];
    pid_t pid = cgroup_fork(cell, step->leaf, &born_inside);

    if (pid == 0) {
        step->channel = ends[1];
        be_step(cell, step, born_inside);
    }
    close(ends[1]);
    if (pid > 0 && cell->namespaces.pid && !step->stays_on_host)
        pid = receive_inner_pid(channel);
    if (pid < 0)
        return -1;
    step->channel = TAKE_FD(channel);
    step->child->pid = pid;
    child_watch(step->child);
    return 0;
}

void step_release(const struct step *step)
{
    if (TEMP_FAILURE_RETRY(send(step->channel, "", 1, MSG_NOSIGNAL)) < 0 && errno != EPIPE) {
        log_line("cannot let a step start: %s", strerror(errno));
        step_abort(step);
    }
}

void step_abort(const struct step *step)
{
    shutdown(step->channel, SHUT_WR);
}

bool step_has_own_group(const struct cell *cell, const struct step *step)
{
    return cell->namespaces.pid && step->may_take_terminal;
}

enum step_arrival step_arrival(const struct step *step)
{
    unsigned char byte = 0;

    /* If the child left our release unread, the first call reports that instead. */
    for (int call = 0; call < 2; call++)
        if (recv(step->channel, &byte, 1, MSG_DONTWAIT) == 1)
            return (enum step_arrival)byte;
    return STEP_CUT_OFF;
}

void step_close(const struct cell *cell, struct step *step)
{
    struct error cause = *error_current();

    child_forget(step->child);
    close_fd(&step->channel);
    cgroup_remove(cell, step->leaf);
    *error_current() = cause;
}

bool step_looks_like_shell(const char *program)
{
    return strpbrk(program, " \t\n|&;<>") && access(program, F_OK) < 0;
}

int step_exec(const struct cell *cell, const struct step *step)
{
    char *const *words = step->context;
    AUTO_FREE char *tmpdir = step->keeps_tmpdir ? text_copy_or_null(getenv("TMPDIR")) : NULL;

    if (step_set_environment(cell) < 0) {
        log_error();
        return EXIT_OWN_FAILURE;
    }
    if (tmpdir)
        setenv("TMPDIR", tmpdir, 1);
    signals_restore();
    execvp(words[0], words);

    int code = errno;

    if (code == ENOENT && !strchr(words[0], '/'))
        error_set(code, "%s: command not found", words[0]);
    else
        error_set_errno("%s", words[0]);
    if (code == ENOENT && step_looks_like_shell(words[0]))
        error_advise(SHELL_ADVICE);
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (code == ENOENT && cell->namespaces.mount && path_within(words[0], dir))
            error_advise("%s is private in the cell", dir);
    log_error();
    return code == ENOENT || code == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

void step_let_go_of_pipes(bool keep_output)
{
    fds_silence(STDIN_FILENO, keep_output ? STDIN_FILENO : STDOUT_FILENO);
}
