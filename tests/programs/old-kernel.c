/* Runs a command on what looks like Linux 4.18.
 *
 *   old-kernel [--no-user-namespaces | --apparmor | --slow-opens] COMMAND [ARG...]
 *
 * Every later system call answers ENOSYS, and the later files of a cgroup do not exist. A filter
 * cannot read a path, so it hands each open to a process of ours that does. With
 * --slow-opens that process takes its time, as it may on a crowded machine. --apparmor refuses user
 * namespaces too, with AppArmor's errno. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_LATER_CALL = 424,
    SLOW_OPEN_MICROSECONDS = 10000,
};

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define JUMP(test, value, then, otherwise)                                                         \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, then, otherwise)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, (action))

/* `refusal` is the errno for a new user namespace, or 0. */
static int install_filter(unsigned refusal)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        JUMP(BPF_JGE, FIRST_LATER_CALL, 0, 1),
        ANSWER(SECCOMP_RET_ERRNO | ENOSYS),
        JUMP(BPF_JEQ, SYS_openat, 0, 1),
        ANSWER(SECCOMP_RET_USER_NOTIF),
        JUMP(BPF_JEQ, SYS_clone, 1, 0),
        JUMP(BPF_JEQ, SYS_unshare, 0, 3),
        LOAD(args[0]),
        JUMP(BPF_JSET, refusal ? CLONE_NEWUSER : 0, 0, 1),
        ANSWER(SECCOMP_RET_ERRNO | refusal),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};

    if (geteuid() != 0)
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &program);
}

static bool opens_later_file(const struct seccomp_notif *call)
{
    static const char *const later[] = {"/cgroup.kill", "/cgroup.freeze", "/memory.peak"};
    char path[PATH_MAX] = "";

    snprintf(path, sizeof path, "/proc/%u/mem", call->pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = pread(memory, path, sizeof path - 1, (off_t)call->data.args[1]);
    close(memory);
    for (size_t i = 0; got > 0 && i < sizeof later / sizeof *later; i++)
        if (strstr(path, later[i]))
            return true;
    return false;
}

/* Until the last filtered process is gone. */
static void answer_opens(int listener, bool slowly)
{
    struct pollfd ready = {.fd = listener, .events = POLLIN};

    while (poll(&ready, 1, -1) == 1 && ready.revents & POLLIN) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
            continue;
        struct seccomp_notif_resp response = {.id = call.id};
        if (opens_later_file(&call))
            response.error = -ENOENT;
        else
            response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        if (slowly)
            usleep(SLOW_OPEN_MICROSECONDS);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
}

union descriptor_message {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

/* Sends `fd`, or if that is -1 receives one. */
static int pass_descriptor(int channel, int fd)
{
    union descriptor_message control = {
        .header = {CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    char byte = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};

    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    if ((fd < 0 ? recvmsg(channel, &message, 0) : sendmsg(channel, &message, 0)) != 1)
        return -1;
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

int main(int argc, char **argv)
{
    const char *option = argc >= 2 && argv[1][0] == '-' ? argv[1] : "";
    bool slowly = strcmp(option, "--slow-opens") == 0;
    char **command = argv + (*option ? 2 : 1);
    unsigned refusal = strcmp(option, "--no-user-namespaces") == 0 ? EPERM : 0;
    int ends[2];

    if (strcmp(option, "--apparmor") == 0)
        refusal = EACCES;
    if (!*command || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        errx(2, "usage: old-kernel [OPTION] COMMAND [ARG...]");
    /* The listener is a grandchild, so the command keeps our PID and is born with no child. */
    if (fork() == 0) {
        prctl(PR_SET_NAME, "old-kernel-open");
        if (fork() == 0) {
            setsid();
            for (int fd = 0; fd <= ends[1]; fd++)
                if (fd != ends[0])
                    close(fd);
            answer_opens(pass_descriptor(ends[0], -1), slowly);
        }
        _exit(0);
    }
    wait(NULL);
    int listener = install_filter(refusal);
    if (listener < 0 || pass_descriptor(ends[1], listener) < 0)
        err(2, "cannot install the filter");
    execvp(*command, command);
    err(127, "%s", *command);
}
