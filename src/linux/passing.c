#include "linux/passing.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char bytes[CMSG_LEN(MOST_PASSED * sizeof(int)) + sizeof(size_t)];
};

ssize_t passing_send(int socket, const void *bytes, size_t length, const int *fds, size_t count)
{
    union control control = {.bytes = ""};
    union {
        const void *given;
        void *wanted;
    } start = {bytes};
    struct msghdr message = {.msg_iov = &(struct iovec){start.wanted, length}, .msg_iovlen = 1};

    if (count) {
        control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                                          .cmsg_level = SOL_SOCKET,
                                          .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), fds, count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
}

ssize_t passing_receive(int socket, void *bytes, size_t length, int flags, int *fds)
{
    union control control = {.bytes = ""};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, length},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(MOST_PASSED * sizeof(int))};
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));

    for (size_t i = 0; i < MOST_PASSED; i++)
        fds[i] = -1;
    if (got >= 0 && message.msg_controllen >= CMSG_LEN(0) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, control.bytes + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));
    if (got < 0 || !(message.msg_flags & MSG_CTRUNC))
        return got;
    for (size_t i = 0; i < MOST_PASSED; i++)
        close_fd(&fds[i]);
    errno = EMFILE;
    return -1;
}
