/* --mpi=pmi2: a store of keys and values, and a barrier, for tasks that each have a socket to us.
 * Each starts in version 1 of the protocol, and may ask for version 2. */
#include "base/items.h"
#include "base/memory.h"
#include "linux/attendant.h"
#include "linux/fds.h"
#include "queue/tasks/mpi.h"
#include "queue/tasks/pmi_message.h"

#include <inttypes.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct peer {
    int fd;
    int version;
    int64_t rank;
    char *bytes;
    size_t length;
    struct strings waiting; /* a request that has no answer yet */
    bool is_at_barrier;
};

struct server {
    struct attendant attendant;
    struct peer *peers;
    int64_t count;
    int64_t at_barrier;
    char *name;
    void *store; /* a tree of KEY=VALUE */
};

struct call {
    struct server *server;
    struct peer *peer;
    const struct strings *request;
    struct strings answer;
};

enum progress {
    ANSWERED,
    REFUSED,
    POSTPONED,
};

static int compare_keys(const void *one, const void *other)
{
    size_t length = strcspn(one, "=");

    return length != strcspn(other, "=") ? (int)length - (int)strcspn(other, "=")
                                         : strncmp(one, other, length);
}

static void store(struct server *server, const char *key, const char *value)
{
    char *item = text_format("%s=%s", key, value);
    char **place = memory_checked(tsearch(item, &server->store, compare_keys));

    if (*place != item)
        text_replace(place, item);
}

static const char *look_up(const struct call *call)
{
    char **place = tfind(items_text(call->request, "key", ""), &call->server->store, compare_keys);

    return place ? strchr(*place, '=') + 1 : NULL;
}

static enum progress init(struct call *call)
{
    bool wants_second = items_number(call->request, "pmi_version", 1) == 2;

    items_add(&call->answer, "pmi_version", wants_second ? "2" : "1");
    items_add(&call->answer, "pmi_subversion", wants_second ? "0" : "1");
    return ANSWERED;
}

static enum progress full_init(struct call *call)
{
    items_add(&call->answer, "pmi-version", "2");
    items_add(&call->answer, "pmi-subversion", "0");
    items_add_number(&call->answer, "rank", call->peer->rank);
    items_add_number(&call->answer, "size", call->server->count);
    items_add(&call->answer, "appnum", "-1");
    items_add(&call->answer, "debugged", "FALSE");
    items_add(&call->answer, "pmiverbose", "FALSE");
    return ANSWERED;
}

static enum progress tell_limits(struct call *call)
{
    items_add(&call->answer, "kvsname_max", "256");
    items_add(&call->answer, "keylen_max", "64");
    items_add(&call->answer, "vallen_max", "1024");
    return ANSWERED;
}

static enum progress tell_application(struct call *call)
{
    items_add(&call->answer, "appnum", "0");
    return ANSWERED;
}

static enum progress tell_size(struct call *call)
{
    items_add_number(&call->answer, "size", call->server->count);
    return ANSWERED;
}

static enum progress tell_name(struct call *call)
{
    items_add(&call->answer, call->peer->version == 1 ? "kvsname" : "jobid", call->server->name);
    return ANSWERED;
}

static enum progress put(struct call *call)
{
    store(call->server, items_text(call->request, "key", ""),
          items_text(call->request, "value", ""));
    return ANSWERED;
}

static enum progress get(struct call *call)
{
    const char *value = look_up(call);

    if (!value && text_equal(items_text(call->request, "wait", NULL), "TRUE"))
        return POSTPONED;
    if (call->peer->version == 2)
        items_add(&call->answer, "found", value ? "TRUE" : "FALSE");
    items_add(&call->answer, "value", value);
    return value || call->peer->version == 2 ? ANSWERED : REFUSED;
}

/* The last to come lets them all go. */
static enum progress meet(struct call *call)
{
    struct server *server = call->server;

    if (call->request != &call->peer->waiting) {
        call->peer->is_at_barrier = true;
        server->at_barrier++;
    }
    if (server->at_barrier == server->count) {
        server->at_barrier = 0;
        for (int64_t rank = 0; rank < server->count; rank++)
            server->peers[rank].is_at_barrier = false;
    }
    return call->peer->is_at_barrier ? POSTPONED : ANSWERED;
}

static enum progress finalize(struct call *call)
{
    (void)call;
    return ANSWERED;
}

static enum progress abort_all(struct call *call)
{
    launcher_abort((int)items_number(call->request, "exitcode", 1));
    return POSTPONED;
}

/* In version 2 an answer is named after its request. */
static const struct command {
    const char *name;
    enum progress (*serve)(struct call *call);
    const char *answer;
    bool may_wake; /* those who wait */
} commands[] = {
    {"init", init, "response_to_init"},
    {"get_maxes", tell_limits, "maxes"},
    {"get_appnum", tell_application, "appnum"},
    {"get_universe_size", tell_size, "universe_size"},
    {"get_my_kvsname", tell_name, "my_kvsname"},
    {"put", put, "put_result"},
    {"get", get, "get_result"},
    {"barrier_in", meet, "barrier_out", .may_wake = true},
    {"finalize", finalize, "finalize_ack"},
    {"abort", abort_all},

    {"fullinit", full_init},
    {"job-getid", tell_name},
    {"kvs-put", put},
    {"kvs-get", get},
    {"kvs-fence", meet, .may_wake = true},
    {"info-getjobattr", get},
    {"info-putnodeattr", put, .may_wake = true},
    {"info-getnodeattr", get},
};

static const struct command *command_of(const struct strings *request)
{
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (text_equal(commands[i].name, items_text(request, "cmd", NULL)))
            return &commands[i];
    return NULL;
}

static void send_answer(const struct call *call, const struct command *command, bool succeeded)
{
    const char *asked = items_text(call->request, "cmd", "unknown");
    bool has_own_name = call->peer->version == 1 && command && command->answer;
    AUTO_STRINGS struct strings items = {0};

    strings_add(&items, has_own_name ? text_format("cmd=%s", command->answer)
                                     : text_format("cmd=%s-response", asked));
    items_add(&items, "thrid", items_text(call->request, "thrid", NULL));
    items_add(&items, "rc", succeeded ? "0" : "1");
    STRINGS_EACH (item, &call->answer)
        strings_add(&items, text_copy(item));

    AUTO_FREE char *text = pmi_message_format(call->peer->version, &items);

    fds_write_waiting(call->peer->fd, text, strlen(text));
    if (items_number(&call->answer, "pmi_version", 1) == 2)
        call->peer->version = 2;
}

/* Returns whether it has been answered. */
static bool try_request(struct server *server, struct peer *peer, const struct strings *request)
{
    const struct command *command = command_of(request);
    struct call call = {server, peer, request};
    enum progress progress = command ? command->serve(&call) : REFUSED;

    if (progress != POSTPONED)
        send_answer(&call, command, progress == ANSWERED);
    strings_free(&call.answer);
    return progress != POSTPONED;
}

static void serve_request(struct server *server, struct peer *peer, const struct strings *request)
{
    const struct command *command = command_of(request);

    if (!try_request(server, peer, request)) {
        strings_free(&peer->waiting);
        peer->waiting = strings_copy(request);
        return;
    }
    for (int64_t rank = 0; command && command->may_wake && rank < server->count; rank++) {
        struct peer *other = &server->peers[rank];

        if (other->waiting.count && try_request(server, other, &other->waiting))
            strings_free(&other->waiting);
    }
}

static void listen_to(struct server *server, struct peer *peer)
{
    if (!peer->bytes)
        peer->bytes = memory_checked(malloc(LONGEST_PMI_MESSAGE));

    ssize_t size = read(peer->fd, peer->bytes + peer->length, LONGEST_PMI_MESSAGE - peer->length);

    if (size <= 0) {
        close_fd(&peer->fd);
        return;
    }
    for (peer->length += (size_t)size; size > 0;) {
        AUTO_STRINGS struct strings request = {0};

        size = pmi_message_parse(peer->version, peer->bytes, peer->length, &request);
        if (size <= 0)
            break;
        peer->length -= (size_t)size;
        memmove(peer->bytes, peer->bytes + size, peer->length);
        serve_request(server, peer, &request);
    }
    if (size < 0) {
        dprintf(STDERR_FILENO, "srun: error: PMI of task %" PRId64 ": %s\n", peer->rank,
                error_text());
        close_fd(&peer->fd);
    }
}

static void *attend(void *context)
{
    struct server *server = context;
    AUTO_FREE struct pollfd *fds = memory_zeroed((size_t)(server->count + 1) * sizeof *fds);
    struct pollfd *stop = &fds[server->count];

    *stop = (struct pollfd){server->attendant.stop, POLLIN};
    while (!stop->revents) {
        for (int64_t rank = 0; rank < server->count; rank++)
            fds[rank] = (struct pollfd){server->peers[rank].fd, POLLIN};
        poll(fds, (nfds_t)server->count + 1, -1);
        for (int64_t rank = 0; rank < server->count; rank++)
            if (fds[rank].revents)
                listen_to(server, &server->peers[rank]);
    }
    return NULL;
}

static void *begin(int64_t tasks)
{
    struct server *server = memory_zeroed(sizeof *server);
    AUTO_FREE char *mapping = text_format("(vector,(0,1,%" PRId64 "))", tasks);
    AUTO_FREE char *size = text_format("%" PRId64, tasks);

    server->count = tasks;
    server->name = mpi_step_name();
    server->peers = memory_zeroed((size_t)tasks * sizeof *server->peers);
    for (int64_t rank = 0; rank < tasks; rank++)
        server->peers[rank] = (struct peer){.fd = -1, .version = 1, .rank = rank};
    store(server, "PMI_process_mapping", mapping);
    store(server, "universeSize", size);
    return server;
}

static int prepare_task(void *state, int64_t rank, struct strings *variables, int *inherited)
{
    struct server *server = state;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot make a socket for PMI");
    server->peers[rank].fd = ends[0];
    *inherited = ends[1];
    items_add_number(variables, "PMI_FD", ends[1]);
    items_add_number(variables, "PMI_RANK", rank);
    items_add_number(variables, "PMI_SIZE", server->count);
    items_add(variables, "PMI_JOBID", server->name);
    return 0;
}

static int serve(void *state)
{
    struct server *server = state;

    return attendant_start(&server->attendant, attend, server);
}

static void end(void *state)
{
    struct server *server = state;

    attendant_stop(&server->attendant);
    for (int64_t rank = 0; rank < server->count; rank++) {
        close_fd(&server->peers[rank].fd);
        free(server->peers[rank].bytes);
        strings_free(&server->peers[rank].waiting);
    }
    tdestroy(server->store, free);
    free(server->peers);
    free(server->name);
    free(server);
}

const struct mpi pmi_server = {begin, prepare_task, serve, end};
