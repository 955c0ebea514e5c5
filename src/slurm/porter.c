#include "slurm/porter.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/steps/step.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "linux/signals.h"
#include "linux/tool.h"
#include "record/record.h"
#include "resource/namespace/enter.h"
#include "slurm/job_cgroup.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A call is one message. Its items are the verb, the user and the helper's environment. */
enum {
    LONGEST_CALL = 192 << 10
};

/* The kernel gives the slurmstepd's PID as the receiver knows it. */
struct enclosures {
    _Alignas(struct cmsghdr) char sender[CMSG_SPACE(sizeof(struct ucred))];
    char streams[CMSG_SPACE(2 * sizeof(int))];
};

static void enclose(char *place, int type, const void *data, size_t size)
{
    const struct cmsghdr header = {
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = type};

    memcpy(place, &header, sizeof header);
    memcpy(place + CMSG_LEN(0), data, size);
}

/* In a cell, the folder of the node's records is covered by one of the cell's own. */
static int find_address(const char *state_dir, const char *node, struct sockaddr_un *address)
{
    address->sun_family = AF_UNIX;
    if (snprintf(address->sun_path, sizeof address->sun_path, "%s/%s/.porter", state_dir, node) >=
        (int)sizeof address->sun_path)
        return fail_with(ENOENT, "StateDir is too long for a socket's path");
    return 0;
}

static int dial(const struct sockaddr_un *address)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

    if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) < 0)
        return fail_errno("cannot reach the cell's porter");
    return TAKE_FD(fd);
}

static int send_call(int fd, const struct strings *items, pid_t stepd)
{
    const struct ucred sender = {.pid = stepd};
    const int streams[] = {STDOUT_FILENO, STDERR_FILENO};
    struct enclosures enclosures = {0};
    size_t length = 0;
    AUTO_FREE char *bytes = items_pack(items, &length);
    struct iovec text = {bytes, length};

    enclose(enclosures.sender, SCM_CREDENTIALS, &sender, sizeof sender);
    enclose(enclosures.streams, SCM_RIGHTS, streams, sizeof streams);

    const struct msghdr message = {.msg_iov = &text,
                                   .msg_iovlen = 1,
                                   .msg_control = &enclosures,
                                   .msg_controllen = sizeof enclosures};

    return sendmsg(fd, &message, MSG_NOSIGNAL) < 0 ? fail_errno("cannot call the cell's porter")
                                                   : 1;
}

int porter_hand_over(const struct slurm_job *job, const struct config *config, const char *verb)
{
    struct sockaddr_un address = {0};
    AUTO_CLOSE int fd =
        find_address(config->state_dir, config->node, &address) < 0 ? -1 : dial(&address);

    if (fd < 0)
        return error_code() == ECONNREFUSED ? -1 : 0;

    AUTO_FREE char *cgroup = job_cgroup_of_self(job->id);
    AUTO_STRINGS struct strings items = strings_split(verb, "");

    strings_add(&items,
                job->uid < 0 ? text_copy("--") : text_format("--user=%lld", (long long)job->uid));
    items_add(&items, JOB_CGROUP_VARIABLE, cgroup);
    for (char **variable = environ; *variable; variable++)
        strings_add(&items, text_copy(*variable));
    return send_call(fd, &items, job->stepd);
}

static _Noreturn void become_helper(const struct cell *cell, const char *program, int caller)
{
    struct enclosures enclosures = {0};
    struct iovec text = {memory_zeroed(LONGEST_CALL), LONGEST_CALL};
    struct msghdr message = {.msg_iov = &text,
                             .msg_iovlen = 1,
                             .msg_control = &enclosures,
                             .msg_controllen = sizeof enclosures};
    ssize_t length = recvmsg(caller, &message, MSG_CMSG_CLOEXEC);
    struct strings items = items_unpack(text.iov_base, length > 0 ? (size_t)length : 0);
    struct ucred sender;
    int streams[2];

    /* Somebody only wanted to know that we are here. */
    if (items.count < 2 || message.msg_controllen != sizeof enclosures)
        _exit(0);
    memcpy(&sender, enclosures.sender + CMSG_LEN(0), sizeof sender);
    memcpy(streams, enclosures.streams + CMSG_LEN(0), sizeof streams);
    strings_add(&items, NULL);
    signals_reset();

    char *stepd = text_format("--stepd=%d", (int)sender.pid);

    if (sender.uid == 0 && dup2(streams[0], STDOUT_FILENO) >= 0 &&
        dup2(streams[1], STDERR_FILENO) >= 0)
        execle(program, program, "slurm", cell->id, items.items[0], stepd, items.items[1], NULL,
               items.items + 2);
    _exit(1);
}

static int be_porter(const struct cell *cell, const struct step *step)
{
    AUTO_FREE char *program = tool_beside("jobcell");

    daemon_detach("jobcell-porter", &step->host_fd, 1);
    signals_reset();
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        AUTO_CLOSE int caller = accept4(step->host_fd, NULL, NULL, SOCK_CLOEXEC);

        if (caller < 0 && errno != EINTR && errno != ECONNABORTED)
            return EXIT_OWN_FAILURE;
        if (caller >= 0 && fork() == 0)
            become_helper(cell, program, caller);
    }
}

static int take_socket(const struct cell *cell, const struct step *step)
{
    (void)cell;
    return *(const int *)step->context;
}

static int listen_at(const struct sockaddr_un *address)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

    unlink(address->sun_path);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, (const struct sockaddr *)address, sizeof *address) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return fail_errno("cannot listen on %s", address->sun_path);
    return TAKE_FD(fd);
}

/* Steps into the cell's mounts to dial or to listen, and back. Returns the socket. */
static int open_inside(const struct cell *cell, int (*open_at)(const struct sockaddr_un *address))
{
    AUTO_CLOSE int host = namespace_open_one("/proc/self", "mnt");
    struct sockaddr_un address = {0};

    if (host < 0 || find_address(cell->state_dir, cell->node, &address) < 0)
        return -1;
    if (setns(cell->namespaces.mount_fd, CLONE_NEWNS) < 0)
        return fail_errno("cannot enter its mount namespace");

    AUTO_CLOSE int fd = open_at(&address);

    return setns(host, CLONE_NEWNS) < 0 ? fail_errno("cannot return to the host") : TAKE_FD(fd);
}

static bool is_served(const struct cell *cell)
{
    AUTO_CLOSE int probe = open_inside(cell, dial);

    return probe >= 0;
}

static int start(struct cell *cell)
{
    AUTO_CLOSE int listener = open_inside(cell, listen_at);
    struct child child = {0};
    struct step step = {
        .leaf = "porter",
        .body = be_porter,
        .open_on_host = take_socket,
        .context = &listener,
        .child = &child,
        .keeps_rights = true,
        .stays_on_host = true,
    };

    if (listener < 0 || step_spawn(cell, &step) < 0)
        return fail_in("cannot start its porter");
    step_release(&step);
    child_forget(&child);
    close_fd(&step.channel);
    return 0;
}

/* Another step may have started one, and hold the lock for its whole stage-in. */
int porter_provide(struct cell *cell)
{
    for (struct retry retry = retry_until(clock_now() + MINUTE); !is_served(cell);) {
        if (cell_claim(cell, 0) == 0) {
            int result = is_served(cell) ? 0 : start(cell);

            record_unlock(cell);
            return result;
        }
        if (!retry_wait(&retry))
            return -1;
    }
    return 0;
}
