#include "plugins/helper.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "plugins/node.h"
#include "slurm/protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <slurm/spank.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE MINUTE

EXPORTED extern const char jobcell_built_for[];
const char jobcell_built_for[] = BUILT_FOR_MARK SLURM_RELEASE;

struct verdict {
    char message;
    int fds[MOST_FDS];
    char text[PATH_MAX]; /* what follows the message */
};

static void verdict_close(struct verdict *verdict)
{
    for (size_t i = 0; i < MOST_FDS; i++)
        close_fd(&verdict->fds[i]);
}

#define AUTO_VERDICT(name)                                                                         \
    __attribute__((cleanup(verdict_close))) struct verdict name = {0, {-1, -1, -1}}

/* In a build folder it is one level up. It is looked for each time, so it can be replaced. */
static char *find_program(void)
{
    static const char anchor = 0;
    Dl_info plugin;
    struct stat status;
    AUTO_FREE char *real = dladdr(&anchor, &plugin) ? realpath(plugin.dli_fname, NULL) : NULL;
    AUTO_FREE char *folder = real ? path_parent(real) : NULL;
    AUTO_FREE char *beside = folder ? path_join(folder, "../jobcell") : NULL;

    if (beside && stat(beside, &status) == 0 && S_ISREG(status.st_mode))
        return TAKE(beside);
    return text_copy(JOBCELL_PROGRAM);
}

static struct strings make_arguments(const struct call *call)
{
    struct strings words = {0};

    strings_add(&words, find_program());
    strings_add(&words, text_copy("slurm"));
    strings_add(&words, text_format("%u", call->job));
    strings_add(&words, text_copy(call->verb));
    strings_add(&words, text_format("--stepd=%d", call->stepd));
    if (call->user != NO_USER)
        strings_add(&words, text_format("--user=%u", call->user));
    strings_add(&words, NULL);
    return words;
}

/* From the daemon's environment, and never the job's. Slurm sets most of them for a prolog. */
static struct strings make_environment(const struct call *call)
{
    static const char *const passed[] = {"SLURM_CONF",
                                         "SLURM_JOB_RESTART_COUNT",
                                         "SLURM_JOB_WORK_DIR",
                                         "SLURM_NODELIST",
                                         "SLURM_HET_JOB_ID",
                                         PARTS_VARIABLE,
                                         LATE_SUBMISSION_VARIABLE,
                                         ("SPANK_" OPTIONS_VARIABLE),
                                         ("SPANK_" SUBMISSION_VARIABLE)};

    struct strings variables = strings_copy(&call->variables);

    items_add(&variables, "JOBCELL_NODE", node_name());
    items_add_number(&variables, SLURM_USER_VARIABLE, node_conf()->slurm_user_id);
    items_add(&variables, VERSION_VARIABLE, SLURM_RELEASE);
#ifdef SLURM_JOINS_STEPD
    items_add_number(&variables, JOINS_STEPD_VARIABLE, node_has_our_container());
#endif
    for (size_t i = 0; i < LENGTH(passed); i++) {
        const char *value = getenv(passed[i]);

        /* One that is too long for exec would be a way for a user to drain the node. */
        if (value)
            strings_add(&variables, text_format("%s=%.32768s", passed[i], value));
    }
    strings_add(&variables, NULL);
    return variables;
}

static pid_t spawn(const struct call *call, int line, int log)
{
    AUTO_STRINGS struct strings words = make_arguments(call);
    AUTO_STRINGS struct strings variables = make_environment(call);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t pid = -1;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, line, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    /* Another of slurmstepd's threads may have taken on the user's ids for a moment. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID | POSIX_SPAWN_RESETIDS);
    errno = posix_spawn(&pid, words.items[0], &actions, &attributes, words.items, variables.items);
    if (errno)
        pid = fail_errno("cannot run %s", words.items[0]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return pid;
}

/* Returns false at the end of the line. */
static bool receive(int line, struct verdict *verdict)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof verdict->fds)];
    } control = {0};
    struct iovec parts[] = {{&verdict->message, 1}, {verdict->text, sizeof verdict->text - 1}};
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = LENGTH(parts),
                             .msg_control = &control,
                             .msg_controllen = sizeof control};

    if (TEMP_FAILURE_RETRY(recvmsg(line, &message, MSG_CMSG_CLOEXEC)) < 1)
        return false;
    if (message.msg_controllen >= CMSG_LEN(sizeof(int)))
        memcpy(verdict->fds, control.bytes + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));
    /* Out of descriptors, we would take the node for one that has cells turned off. */
    return !(message.msg_flags & MSG_CTRUNC);
}

static int await_verdict(const struct call *call, int line, struct verdict *verdict)
{
    do {
        if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){line, POLLIN}, 1, PATIENCE)) != 1)
            return fail_with(ETIMEDOUT, "it has been silent for a minute");
        if (!receive(line, verdict))
            return fail("it ended without an answer");
        if (verdict->message == MESSAGE_PULSE && call->is_still_wanted &&
            !call->is_still_wanted(call->job))
            return fail_with(ECANCELED, "it is no longer wanted");
    } while (verdict->message == MESSAGE_PULSE);
    return 0;
}

/* One that cannot die is left as a zombie to be, which is better than a thread that hangs. Returns
 * whether somebody else has ended it. */
static bool reap(pid_t pid, bool hangs)
{
    int status = 0;
    int64_t deadline = clock_now() + 5 * SECOND;

    if (hangs)
        kill(pid, SIGKILL);
    for (useconds_t pause = 50; waitpid(pid, &status, WNOHANG) == 0 && clock_now() < deadline;
         pause += pause / 2)
        usleep(pause);
    return !hangs && WIFSIGNALED(status) &&
           (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL);
}

/* Returns whether there was anything. */
static bool pass_on(const struct call *call, int log, bool failed)
{
    /* The reason for a failure comes last. A user hears of each stage-out, of thousands. */
    off_t size = lseek(log, 0, SEEK_END);
    size_t length = (size_t)MIN(MAX(size, 0), call->speaks_to_user ? 64 * MIB : 8 * KIB);
    AUTO_FREE char *text = memory_zeroed(length + 1);

    if (pread(log, text, length, size - (off_t)length) <= 0)
        return false;

    AUTO_STRINGS struct strings lines = strings_split(text, "\n");

    STRINGS_EACH (line, &lines) {
        if (failed)
            slurm_error("%s", line);
        else if (call->speaks_to_user)
            slurm_spank_log("%s", line);
        else
            slurm_info("%s", line);
    }
    return true;
}

static int converse(const struct call *call, struct verdict *verdict)
{
    AUTO_CLOSE int log = memfd_create("jobcell", MFD_CLOEXEC);
    int ends[2];

    if (log < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        slurm_error("jobcell: cell %u: cannot make a socket: %m", call->job);
        return -1;
    }

    AUTO_CLOSE int line = ends[0];
    pid_t pid = spawn(call, ends[1], log);

    close(ends[1]);

    int result = pid < 0 ? -1 : await_verdict(call, line, verdict);
    bool hangs = result < 0 && error_code() == ETIMEDOUT;
    bool is_unwanted = result < 0 && error_code() == ECANCELED;
    bool was_killed = pid > 0 && reap(pid, hangs || is_unwanted);

    /* Slurm would drain the node and hold the job. Its first task does the work instead. */
    if (was_killed && text_equal(call->verb, "start"))
        return 0;
    if (is_unwanted)
        pass_on(call, log, false);
    if (is_unwanted || (result < 0 && call->is_optional))
        return -1;
    if ((!pass_on(call, log, result < 0 || verdict->message == MESSAGE_REFUSED) && result < 0) ||
        hangs)
        slurm_error("jobcell: cell %u: `jobcell slurm %s` failed: %s", call->job, call->verb,
                    error_text());
    return result;
}

int helper_ask(const struct call *call, int *fds)
{
    AUTO_VERDICT(verdict);

    if (converse(call, &verdict) < 0)
        return -1;
    for (size_t i = 0; fds && i < MOST_FDS; i++)
        fds[i] = TAKE_FD(verdict.fds[i]);
    if (call->tmpdir && *verdict.text)
        text_replace(call->tmpdir, text_copy(verdict.text));
    return verdict.message;
}

int helper_call(const struct call *call)
{
    return helper_ask(call, NULL) < 0 ? -1 : 0;
}
