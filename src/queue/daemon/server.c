#include "queue/daemon/server.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "job/attachment.h"
#include "job/spec.h"
#include "linux/trust.h"
#include "queue/daemon/job_group.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE (30 * SECOND)
#define BYTES_PER_USER ((size_t)4 * LARGEST_SPEC)
#define CLOSERS_PER_USER 512
#define HEAD sizeof(uint32_t)
/* The kernel's limit. It would itself close those that we left no room for. */
#define MOST_PASSED_FDS 253

static int watch(const struct server *server, int operation, int fd, uint32_t events,
                 struct client *client)
{
    return epoll_ctl(server->epoll, operation, fd, &(struct epoll_event){events, {.ptr = client}});
}

static int start_listening(struct server *server, const struct config *config, const char *name)
{
    AUTO_FREE char *folder = wire_folder(config->state_dir);

    if (trust_make_folder(config->state_dir, 0755) < 0 ||
        trust_make_folder(folder, geteuid() ? 0700 : 0755) < 0 ||
        wire_keep_queue_name(folder, config->node, name) < 0)
        return -1;
    server->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    /* Made under another name, so that clients never find none, or one that is closed to them. */
    AUTO_FREE char *draft = text_format(".%s", name);
    struct sockaddr_un address = wire_address(server->folder, draft);

    unlink(address.sun_path);
    if (bind(server->listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0 || listen(server->listener, SOMAXCONN) < 0 ||
        rename(address.sun_path, wire_address(server->folder, name).sun_path) < 0 ||
        watch(server, EPOLL_CTL_ADD, server->listener, EPOLLIN, NULL) < 0)
        return fail_errno("cannot listen in %s", folder);
    return 0;
}

int server_open(struct server *server, const struct config *config, const char *name)
{
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    return start_listening(server, config, name);
}

int server_keep_socket(struct server *server, const struct config *config, const char *name)
{
    if (faccessat(server->folder, name, F_OK, 0) == 0)
        return 0;
    watch(server, EPOLL_CTL_DEL, server->listener, 0, NULL);
    close_fd(&server->listener);
    close_fd(&server->folder);
    return start_listening(server, config, name);
}

/* It is freed by the next server_attend, so that a caller can go on through the list. */
static void hang_up(struct server *server, struct client *client)
{
    int unread = 0;

    watch(server, EPOLL_CTL_DEL, client->fd, 0, NULL);
    /* What is unread may carry descriptors too. */
    if (shutdown(client->fd, SHUT_RDWR) == 0 && ioctl(client->fd, FIONREAD, &unread) == 0 &&
        !unread)
        close_fd(&client->fd);
    closers_close(&server->closers, client->uid, &client->fd);
    closers_close(&server->closers, client->uid, &client->attachment);
    strings_free(&client->warnings);
    parts_free(&client->parts);
    free_pointer(&client->buffer);
    client->length = 0;
    client->waits = false;
}

static void free_departed(struct server *server)
{
    for (struct client **link = &server->clients; *link;) {
        struct client *client = *link;

        if (client->fd >= 0) {
            link = &client->next;
        } else {
            *link = client->next;
            free(client);
        }
    }
}

void server_close(struct server *server)
{
    for (struct client *client = server->clients; client; client = client->next)
        hang_up(server, client);
    free_departed(server);
    close_fd(&server->listener);
    closers_free(&server->closers);
    close_fd(&server->epoll);
    close_fd(&server->folder);
}

static void send_more(struct server *server, struct client *client)
{
    ssize_t sent = send(client->fd, client->buffer + client->sent, client->length - client->sent,
                        MSG_NOSIGNAL);

    client->sent += (size_t)MAX(sent, 0);
    if (client->sent == client->length || (sent < 0 && errno != EAGAIN))
        hang_up(server, client);
    else
        watch(server, EPOLL_CTL_MOD, client->fd, EPOLLOUT, client);
}

void server_answer(struct server *server, struct client *client, const struct strings *answer)
{
    text_replace(&client->buffer, wire_frame(answer, &client->length));
    client->answering = true;
    client->waits = false;
    client->deadline = clock_now() + PATIENCE;
    send_more(server, client);
}

void server_refuse(struct server *server, struct client *client)
{
    AUTO_STRINGS struct strings answer = {0};

    items_add(&answer, "refusal", error_text());
    items_add(&answer, "passing", error_code() == EAGAIN ? "1" : NULL);
    server_answer(server, client, &answer);
}

/* A client may bring an attachment, and the daemon needs some of its own. */
static bool is_over_share(const struct server *server, int64_t uid)
{
    struct rlimit limit = {0};
    size_t bytes = 0;
    rlim_t all = 0;
    rlim_t own = 0;

    getrlimit(RLIMIT_NOFILE, &limit);
    for (const struct client *client = server->clients; client; client = client->next) {
        rlim_t fds = (rlim_t)(client->fd >= 0) + (client->attachment >= 0);

        all += fds;
        own += client->uid == uid ? fds : 0;
        bytes += client->uid == uid ? client->length : 0;
    }
    return bytes > BYTES_PER_USER || all + 64 > limit.rlim_cur ||
           (uid != geteuid() && own > limit.rlim_cur / 4);
}

/* An older client gives its files themselves, and we must have none of those open. */
static int take_attachment(int *fds)
{
    AUTO_ATTACHMENT struct attachment attachment = NO_ATTACHMENT;

    if (attachment_is(fds[0]))
        return TAKE_FD(fds[0]);
    return attachment_open(&attachment, fds) < 0 ? -1 : TAKE_FD(attachment.far);
}

static void keep_descriptors(struct server *server, struct client *client, struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        size_t count =
            part->cmsg_type == SCM_RIGHTS ? (part->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
        int fds[MOST_PASSED_FDS];

        memcpy(fds, CMSG_DATA(part), count * sizeof *fds);
        if (count == ATTACHED_FDS && client->attachment < 0)
            client->attachment = take_attachment(fds);
        for (size_t i = 0; i < count; i++)
            closers_close(&server->closers, client->uid, &fds[i]);
    }
}

/* Returns false if the client has gone. */
static bool receive_more(struct server *server, struct client *client)
{
    static char chunk[64 << 10];
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(MOST_PASSED_FDS * sizeof(int))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){chunk, sizeof chunk},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(client->fd, &message, MSG_CMSG_CLOEXEC);

    if (got <= 0)
        return got < 0 && errno == EAGAIN;
    keep_descriptors(server, client, &message);
    client->buffer = memory_checked(realloc(client->buffer, client->length + (size_t)got));
    memcpy(client->buffer + client->length, chunk, (size_t)got);
    client->length += (size_t)got;
    return true;
}

/* -1 if the kernel does not say. */
static int64_t gid_of_peer(int fd)
{
    struct ucred peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return -1;
    return peer.gid;
}

static void listen_to(struct server *server, struct client *client)
{
    uint32_t size = 0;

    /* What we do not receive, we need not close one by one. */
    if (!client->waits && client->uid != geteuid() &&
        closers_count(&server->closers, client->uid) > CLOSERS_PER_USER) {
        error_set(EAGAIN, "too many of the files that your commands gave the queue do not close");
        server_refuse(server, client);
        return;
    }
    /* One that waits has nothing more to say, so this is its end. */
    if (client->waits)
        server->lose(client, server->context);
    if (client->waits || !receive_more(server, client)) {
        hang_up(server, client);
        return;
    }
    if (client->length >= HEAD)
        memcpy(&size, client->buffer, HEAD);
    if (size > LARGEST_SPEC) {
        error_set(0, "a request, with its script and environment, may have %d MiB",
                  LARGEST_SPEC >> 20);
        server_refuse(server, client);
    } else if (is_over_share(server, client->uid)) {
        error_set(EAGAIN, "too many of your commands are talking to the queue at once");
        server_refuse(server, client);
    } else if (client->length >= HEAD + size) {
        AUTO_STRINGS struct strings request = items_unpack(client->buffer + HEAD, size);

        free_pointer(&client->buffer);
        client->length = 0;
        client->deadline = NEVER;
        items_add_number(&request, PEER_GID_KEY, gid_of_peer(client->fd));
        server->handle(client, &request, server->context);
    }
}

static void serve(struct server *server, struct client *client)
{
    if (client->answering)
        send_more(server, client);
    else
        listen_to(server, client);
}

static void welcome(struct server *server)
{
    struct ucred peer;
    AUTO_CLOSE int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        (geteuid() != 0 && peer.uid != geteuid()))
        return;

    struct client *client = memory_zeroed(sizeof *client);

    *client = (struct client){server->clients, TAKE_FD(fd), peer.uid, clock_now() + PATIENCE,
                              .attachment = -1};
    server->clients = client;
    if (watch(server, EPOLL_CTL_ADD, client->fd, EPOLLIN, client) < 0)
        hang_up(server, client);
    else
        listen_to(server, client);
}

int64_t server_attend(struct server *server)
{
    struct epoll_event events[64];
    int count = epoll_wait(server->epoll, events, LENGTH(events), 0);
    int64_t next = NEVER;

    closers_attend(&server->closers);
    for (int i = 0; i < count; i++) {
        struct client *client = events[i].data.ptr;

        if (!client)
            welcome(server);
        else if (client->fd >= 0)
            serve(server, client);
    }
    for (struct client *client = server->clients; client; client = client->next) {
        if (client->fd >= 0 && clock_now() >= client->deadline)
            hang_up(server, client);
        next = client->fd < 0 ? next : MIN(next, client->deadline);
    }
    free_departed(server);
    return next;
}
