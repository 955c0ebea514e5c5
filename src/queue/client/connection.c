#include "queue/client/connection.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/config.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "linux/passing.h"
#include "linux/tool.h"
#include "queue/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MACHINES_STATE_DIR "/run/jobcell"

/* Fails with ENOENT if there is no socket, and with ECONNREFUSED if nothing listens. */
static int connect_to(const char *state_dir, const char *node)
{
    AUTO_FREE char *path = wire_folder(state_dir);
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    AUTO_FREE char *name = wire_queue_name(path, node);
    struct sockaddr_un address = wire_address(folder, name);
    struct ucred peer;
    struct stat root;

    if (folder < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return fail_errno("no daemon answers in %s", path);
    /* It is about to get our environment. In a user namespace, root shows as the owner of / does.
     */
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        stat("/", &root) < 0 || (peer.uid != 0 && peer.uid != geteuid() && peer.uid != root.st_uid))
        return fail_with(EPERM, "the daemon in %s is another user's", path);
    return TAKE_FD(fd);
}

static bool is_somebody_elses(const char *folder)
{
    struct stat status;

    return stat(folder, &status) == 0 && status.st_uid != geteuid();
}

static const char *choose_state_dir(const struct config *config)
{
    AUTO_FREE char *folder = wire_folder(MACHINES_STATE_DIR);
    AUTO_FREE char *name = wire_queue_name(folder, config->node);
    AUTO_FREE char *socket = path_join(folder, name);

    if (config->machines_state_dir)
        return config->machines_state_dir;
    if (getenv("JOBCELL_STATE_DIR"))
        return config->state_dir;
    if (getenv(QUEUE_VARIABLE))
        return getenv(QUEUE_VARIABLE);
    return geteuid() != 0 && access(socket, F_OK) == 0 ? MACHINES_STATE_DIR : config->state_dir;
}

bool connection_is_to_another_user(const struct config *config)
{
    const char *state_dir = choose_state_dir(config);
    AUTO_FREE char *folder = wire_folder(state_dir);

    return geteuid() != 0 && is_somebody_elses(folder);
}

/* Its complaints go to `log`. */
static pid_t start_own_daemon(int log)
{
    pid_t pid = child_fork();

    if (pid == 0) {
        AUTO_FREE char *program = tool_beside("jobcell-queue");

        daemon_detach("jobcell-queue", &log, 1);
        dup2(log, STDERR_FILENO);
        execl(program, "jobcell-queue", "daemon", "--idle-exit", "5m", NULL);
        _exit(EXIT_FAILURE);
    }
    return pid;
}

static int explain_daemons_death(int log)
{
    AUTO_FREE char *said =
        lseek(log, 0, SEEK_SET) == 0 ? file_read_fd(log, "its log", 1 << 20, NULL) : NULL;
    const char *reason =
        said && text_after(said, "jobcell: ") ? text_after(said, "jobcell: ") : "it died";

    return fail("cannot start your daemon: %.*s", (int)strcspn(reason, "\n"), reason);
}

static int connect_or_start(const char *state_dir, const char *node, int64_t patience,
                            struct child *daemon)
{
    /* A daemon that a job starts would end with that job. */
    bool is_in_its_job = text_equal(getenv(QUEUE_VARIABLE), state_dir);
    bool personal = geteuid() != 0 && !is_somebody_elses(state_dir) && !is_in_its_job;
    AUTO_CLOSE int log = -1;

    for (struct retry retry = retry_until(clock_now() + (personal ? MINUTE : patience));;) {
        int fd = connect_to(state_dir, node);
        int code = fd < 0 ? error_code() : 0;

        if (code == ENOENT && !personal)
            return fail_advising("start `jobcell daemon` as root");
        if (code != ENOENT && code != ECONNREFUSED && code != EAGAIN)
            return fd;
        if (daemon->ended)
            return explain_daemons_death(log);
        if (personal && !daemon->pid && code != EAGAIN) {
            log = memfd_create("log", MFD_CLOEXEC);
            daemon->pid = start_own_daemon(log);
            if (daemon->pid < 0)
                return -1;
            child_watch(daemon);
        }
        if (!retry_wait(&retry))
            return -1;
    }
}

int connection_open(int64_t patience)
{
    __attribute__((cleanup(config_free))) struct config config = {0};
    struct child daemon = {0};

    /* The daemon may be running on with the last good one. */
    if (config_load(&config, NULL) < 0 && !config.is_broken)
        return -1;

    int fd = connect_or_start(choose_state_dir(&config), config.node, patience, &daemon);

    child_forget(&daemon);
    return fd;
}

static int await(int fd, short events, int64_t deadline)
{
    while (!event_wait(fd, events, deadline))
        if (clock_now() >= deadline)
            return fail_with(ETIMEDOUT, "the daemon does not answer");
    return 0;
}

/* A daemon that refuses may stop reading, so only the answer tells how this went. */
static void send_all(int fd, const char *bytes, size_t length, int attachment, int64_t deadline)
{
    /* The protocol has room for three, which were once the client's own. */
    const int fds[ATTACHED_FDS] = {attachment, attachment, attachment};

    for (size_t done = 0; done < length;) {
        ssize_t sent = passing_send(fd, bytes + done, length - done, fds,
                                    attachment >= 0 && !done ? ATTACHED_FDS : 0);

        if (sent < 0 && (errno != EAGAIN || await(fd, POLLOUT, deadline) < 0)) {
            shutdown(fd, SHUT_WR);
            return;
        }
        done += (size_t)MAX(sent, 0);
    }
}

static int receive_all(int fd, void *bytes, size_t length, int64_t deadline)
{
    for (size_t done = 0; done < length;) {
        if (await(fd, POLLIN, deadline) < 0)
            return -1;

        ssize_t got = recv(fd, (char *)bytes + done, length - done, 0);

        if (got <= 0)
            return fail_with(ECONNRESET, "the daemon went before it had answered");
        done += (size_t)got;
    }
    return 0;
}

int connection_exchange(int fd, const struct strings *request, int attachment, int64_t deadline,
                        struct strings *answer)
{
    size_t length = 0;
    AUTO_FREE char *frame = wire_frame(request, &length);
    uint32_t size = 0;

    send_all(fd, frame, length, attachment, deadline);
    if (receive_all(fd, &size, sizeof size, deadline) < 0)
        return -1;

    AUTO_FREE char *body = memory_zeroed((size_t)size + 1);

    if (receive_all(fd, body, size, deadline) < 0)
        return -1;
    *answer = items_unpack(body, size);
    return 0;
}
