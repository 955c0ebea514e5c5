#include "linux/terminal.h"

#include "base/error.h"
#include "base/memory.h"
#include "linux/syscalls.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>

/* A program may call ioctl through the machine's 32-bit interfaces too, under other numbers. */
#if defined(__x86_64__)
#define SECOND_ARCHITECTURE AUDIT_ARCH_I386
#define THIRD_IOCTL 0x40000202 /* x32 */
#elif defined(__aarch64__)
#define SECOND_ARCHITECTURE AUDIT_ARCH_ARM
#else
#define SECOND_ARCHITECTURE 0 /* the numbers are the same */
#endif
#define SECOND_IOCTL 54
#ifndef THIRD_IOCTL
#define THIRD_IOCTL SYS_ioctl
#endif

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (offset))
#define IF_EQUAL(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
/* The kernel reads only the low half of the request. */
#define REQUEST (offsetof(struct seccomp_data, args[1]) + (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))

static int open_terminal(void)
{
    return open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

int terminal_forbid_typing(void)
{
    AUTO_CLOSE int terminal = open_terminal();
    struct sock_filter filter[] = {
        LOAD(offsetof(struct seccomp_data, arch)),
        IF_EQUAL(SECOND_ARCHITECTURE, 0, 2),
        LOAD(offsetof(struct seccomp_data, nr)),
        IF_EQUAL(SECOND_IOCTL, 3, 6),
        LOAD(offsetof(struct seccomp_data, nr)),
        IF_EQUAL(SYS_ioctl, 1, 0),
        IF_EQUAL(THIRD_IOCTL, 0, 3),
        LOAD(REQUEST),
        IF_EQUAL(TIOCSTI, 2, 0),
        IF_EQUAL(TIOCLINUX, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {.len = LENGTH(filter), .filter = filter};

    if (terminal < 0 && errno == ENXIO && !isatty(0) && !isatty(1) && !isatty(2))
        return 0;
    /* Without SPEC_ALLOW, older kernels slow a filtered job with speculation barriers. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) < 0)
        return fail_errno("cannot shield the terminal from another user's job");
    return 0;
}

bool terminal_is_ours(void)
{
    AUTO_CLOSE int terminal = open_terminal();

    return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

void terminal_reclaim(void)
{
    AUTO_CLOSE int terminal = open_terminal();
    pid_t foreground = tcgetpgrp(terminal);

    if (foreground > 1 && killpg(foreground, 0) < 0 && errno == ESRCH)
        tcsetpgrp(terminal, getpgrp());
}

void terminal_give(pid_t group)
{
    AUTO_CLOSE int terminal = open_terminal();

    tcsetpgrp(terminal, group);
}
