#include "job/attachment.h"

#include "base/items.h"
#include "base/memory.h"
#include "linux/passing.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define GREETING "jobcell-attachment 1"
#define LONGEST_MESSAGE 4096

int attachment_open(struct attachment *attachment, const int *three_fds)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return fail_errno("cannot make a socket");
    *attachment = (struct attachment){ends[0], ends[1]};
    if (passing_send(attachment->near, GREETING, sizeof GREETING, three_fds, 3) < 0)
        return fail_errno("cannot pass the input and output on");
    return 0;
}

void attachment_close(struct attachment *attachment)
{
    close_fd(&attachment->near);
    close_fd(&attachment->far);
}

static bool has_option(int fd, int option, int wanted)
{
    int value = 0;

    return getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}) == 0 &&
           value == wanted;
}

/* Root will send on it, and a datagram socket could have been pointed at a third party since. */
bool attachment_is(int fd)
{
    char text[sizeof GREETING] = "";

    return has_option(fd, SO_DOMAIN, AF_UNIX) && has_option(fd, SO_TYPE, SOCK_SEQPACKET) &&
           recv(fd, text, sizeof text, MSG_PEEK | MSG_DONTWAIT) > 0 &&
           memcmp(text, GREETING, sizeof text) == 0;
}

int attachment_take(int far, bool for_good)
{
    char text[sizeof GREETING];
    int fds[MOST_PASSED];
    int result = 0;

    if (passing_receive(far, text, sizeof text, MSG_DONTWAIT | (for_good ? 0 : MSG_PEEK), fds) < 0)
        return fail_errno("cannot get its client's input and output");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(fds[fd], fd) < 0)
            result = fail_errno("cannot get its client's input and output");
        close_fd(&fds[fd]);
    }
    return result;
}

void attachment_tell(int fd, const char *key, const char *value)
{
    AUTO_FREE char *item = text_format("%s=%.*s", key, LONGEST_MESSAGE / 2, value);

    send(fd, item, strlen(item) + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

int attachment_hear(int fd, struct strings *items)
{
    char bytes[LONGEST_MESSAGE];
    ssize_t got = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);

    /* The other end has left a message of ours unread, but may have answered. */
    if (got < 0 && errno == ECONNRESET)
        got = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (got <= 0)
        return got < 0 && errno == EAGAIN ? 0 : -1;
    strings_free(items);
    *items = items_unpack(bytes, (size_t)got);
    return 1;
}
