/* The daemon's socket. It never waits for a client: what one is slow to send or to read stays in a
 * buffer, of which each user has a bounded share. */
#pragma once

#include "config/config.h"
#include "queue/daemon/closers.h"
#include "queue/daemon/parts.h"
#include "queue/model/ids.h"
#include "queue/wire.h"

struct client {
    struct client *next;
    int fd;
    int64_t uid;
    int64_t deadline; /* while it is sending or reading */
    char *buffer;
    size_t length;
    size_t sent;
    bool answering;
    int attachment; /* job/attachment.h: from the descriptors that came with its request, or -1 */

    /* For waiters.c, while the answer has to wait. */
    bool waits;
    struct target target;   /* an id of 0 is all of its jobs */
    struct parts parts;     /* the jobs of any other target */
    size_t unfinished_part; /* at the last look, and so most likely at the next */
    bool attached;
    int64_t awaits_backlog;  /* of this submission, instead of the end of its jobs */
    struct strings warnings; /* for that answer */
};

struct server {
    int epoll;
    int listener;
    int folder;

    struct client *clients;
    /* It answers at once or later, with server_answer. */
    void (*handle)(struct client *client, const struct strings *request, void *context);
    /* For a client that has gone while it waited. */
    void (*lose)(const struct client *client, void *context);
    void *context;
    struct closers closers;
};

int server_open(struct server *server, const struct config *config, const char *name);
/* Makes the socket again if somebody has removed it. */
int server_keep_socket(struct server *server, const struct config *config, const char *name);
void server_close(struct server *server);
/* Call it when `epoll` is readable, and at the time that it returns. */
int64_t server_attend(struct server *server);

/* The connection ends with the answer. */
void server_answer(struct server *server, struct client *client, const struct strings *answer);
void server_refuse(struct server *server, struct client *client);
