#include "linux/ioctl_filter.h"

#include "base/memory.h"

#include <endian.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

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
#define X32_BIT 0x40000000U

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (offset))
#define IF_EQUAL(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, (action))
/* The kernel reads only the low half of the request. */
#define REQUEST (offsetof(struct seccomp_data, args[1]) + (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))

int ioctl_filter_forbid(const unsigned *requests, int later_call)
{
    enum {
        HEAD = 13,
        MOST_REQUESTS = 4
    };
    struct sock_filter filter[HEAD + 2 * MOST_REQUESTS + 1] = {
        LOAD(offsetof(struct seccomp_data, nr)),
        IF_EQUAL((unsigned)later_call, 1, 0),
        IF_EQUAL((unsigned)later_call | X32_BIT, 0, 1),
        ANSWER(SECCOMP_RET_ERRNO | ENOSYS),
        LOAD(offsetof(struct seccomp_data, arch)),
        IF_EQUAL(SECOND_ARCHITECTURE, 0, 2),
        LOAD(offsetof(struct seccomp_data, nr)),
        IF_EQUAL(SECOND_IOCTL, 4, 3),
        LOAD(offsetof(struct seccomp_data, nr)),
        IF_EQUAL(SYS_ioctl, 2, 0),
        IF_EQUAL(THIRD_IOCTL, 1, 0),
        ANSWER(SECCOMP_RET_ALLOW),
        LOAD(REQUEST),
    };
    struct sock_fprog program = {.len = HEAD, .filter = filter};

    for (size_t i = 0; i < MOST_REQUESTS && requests[i]; i++) {
        filter[program.len++] = (struct sock_filter)IF_EQUAL(requests[i], 0, 1);
        filter[program.len++] = (struct sock_filter)ANSWER(SECCOMP_RET_ERRNO | EPERM);
    }
    filter[program.len++] = (struct sock_filter)ANSWER(SECCOMP_RET_ALLOW);
    /* Without SPEC_ALLOW, older kernels slow a filtered job with speculation barriers. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                        &program);
}
