#include "slurm/command.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "resource/namespace/enter.h"
#include "slurm/delivery.h"
#include "slurm/held_service.h"
#include "slurm/job.h"
#include "slurm/protocol.h"
#include "slurm/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("user", VALUE_COUNT, uid), .argument = "UID", .help = "the job's user"},
    {OPTION("stepd", VALUE_COUNT, stepd), .argument = "PID", .help = "the slurmstepd that calls"},
    {0},
};

struct line {
    struct duty duty;
    int fd;
    int64_t next_pulse;
    bool is_for_task;
};

static void send_pulse(void *context)
{
    struct line *line = context;

    if (clock_now() < line->next_pulse)
        return;
    line->next_pulse = clock_now() + SECOND / 2;
    /* The task that waits for a stage-in has been killed. */
    if (send(line->fd, (const char[]){MESSAGE_PULSE}, 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
        errno == EPIPE && line->is_for_task)
        line->duty.interrupted = true;
}

struct verdict {
    enum message message;
    int fds[2]; /* or -1 */
};

static int send_verdict(int fd, const struct verdict *verdict)
{
    char byte = (char)verdict->message;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof verdict->fds)];
    } control = {0};

    if (verdict->fds[0] >= 0) {
        size_t size = (verdict->fds[1] >= 0 ? 2 : 1) * sizeof(int);

        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), verdict->fds, size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(fd, &message, MSG_NOSIGNAL) < 0 ? fail_errno("cannot answer the plugin") : 0;
}

/* Slurm's commands are in the bin beside its daemons' sbin. */
static char *callers_bin_dir(void)
{
    AUTO_FREE char *link = path_join(process_folder(getppid()).text, "exe");
    char daemon[PATH_MAX] = "";

    if (readlink(link, daemon, sizeof daemon - 1) < 0)
        return NULL;

    AUTO_FREE char *sbin = path_parent(daemon);
    AUTO_FREE char *prefix = path_parent(sbin);
    AUTO_FREE char *squeue = path_join(prefix, "bin/squeue");

    return access(squeue, X_OK) == 0 ? path_parent(squeue) : NULL;
}

static int enter(const struct slurm_job *job, const struct config *config, bool is_task,
                 struct verdict *verdict)
{
    AUTO_CELL struct cell *cell = NULL;

    if (slurm_job_enter(job, config, is_task, &cell) == 0) {
        if (namespace_open_ipc(cell) < 0)
            return -1;
        verdict->message = cell->scratch.project ? MESSAGE_DONE_CONFINED : MESSAGE_DONE;
        verdict->fds[0] = TAKE_FD(cell->namespaces.mount_fd);
        verdict->fds[1] = cell->namespaces.private_ipc ? TAKE_FD(cell->namespaces.ipc_fd) : -1;
        return 0;
    }

    /* slurmd has its SPANK prolog and epilog join too, before there is a cell and after. */
    bool is_script = !job->stepd && job->uid == 0;

    return error_code() == ENOENT && (is_script || text_equal(config->base_path, "none")) ? 0 : -1;
}

static enum delivery_moment moment_of(const char *request)
{
    if (text_equal(request, "script"))
        return AFTER_SCRIPT;
    return text_equal(request, "step") ? AFTER_FIRST_STEP : WHEN_ASKED;
}

/* A job that has its cell goes on although somebody has broken the configuration since. */
static int obey(const char *verb, const struct slurm_job *job, struct config *config,
                struct verdict *verdict)
{
    const char *request = getenv(REQUEST_VARIABLE);
    bool configured = slurm_config_load(config, NULL) == 0;
    struct error complaint = *error_current();

    if (!config->state_dir)
        return -1;
    if (!config->scheduler_bin_dir)
        config->scheduler_bin_dir = callers_bin_dir();
    if (text_equal(verb, "finish")) {
        if (slurm_job_finish(job, config))
            verdict->message = MESSAGE_UNDELIVERED;
    } else if (text_equal(verb, "deliver")) {
        verdict->message = delivery_make(job, config, moment_of(request));
    } else if (text_equal(verb, "held") && request && job->uid >= 0) {
        return configured ? held_service_answer(config, job->uid, request, verdict->fds) : -1;
    } else if (text_equal(verb, "restore")) {
        if (!configured)
            return -1;
        slurm_node_restore(config);
    } else if (text_equal(verb, "start") && job->uid >= 0) {
        if (!configured)
            slurm_node_give_up(job, config);
        else if (!text_equal(config->base_path, "none"))
            slurm_job_start(job, config);
    } else if (!text_has_word("join task", " ", verb)) {
        return fail("usage: jobcell slurm %s", slurm_command.synopsis);
    } else if (enter(job, config, text_equal(verb, "task"), verdict) < 0) {
        *error_current() = configured ? *error_current() : complaint;
        return -1;
    }
    return 0;
}

static int slurm(const struct invocation *invocation)
{
    const struct slurm_job job = {
        .id = invocation->operands.items[0],
        .uid = invocation->uid,
        .stepd = (pid_t)invocation->stepd,
        .run = getenv("SLURM_JOB_RESTART_COUNT"),
        .work_dir = getenv("SLURM_JOB_WORK_DIR"),
        .nodes = getenv("SLURM_NODELIST"),
        .options = getenv("SPANK_" OPTIONS_VARIABLE),
        .submission = getenv("SPANK_" SUBMISSION_VARIABLE),
        .is_heterogeneous = getenv("SLURM_HET_JOB_ID"),
        .name = getenv("SLURM_JOB_NAME"),
        .array_job = getenv("SLURM_ARRAY_JOB_ID"),
        .array_task = getenv("SLURM_ARRAY_TASK_ID"),
    };
    struct line line = {
        .duty = {.fds = {-1, -1}, .pulse = true, .attend = send_pulse, .context = &line},
        .next_pulse = clock_now() + SECOND,
        .is_for_task = text_equal(invocation->operands.items[1], "task")};
    __attribute__((cleanup(config_free))) struct config config = {0};
    struct verdict verdict = {MESSAGE_DONE, {-1, -1}};

    /* One of slurmd's descriptors could keep a job's volume busy. */
    fds_close_except(NULL, 0);

    AUTO_CLOSE int fd = line.fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    fds_silence(STDOUT_FILENO, STDOUT_FILENO);
    event_set_duty(&line.duty);

    bool done = obey(invocation->operands.items[1], &job, &config, &verdict) == 0 &&
                send_verdict(fd, &verdict) == 0;

    event_set_duty(NULL);
    if (!done)
        log_line("cell %s: %s", job.id, error_text());
    return done ? EXIT_DONE : EXIT_NOT_DONE;
}

int slurm_load_config_if_asked(struct invocation *invocation)
{
    if (invocation->slurm)
        return slurm_config_load(&invocation->config, invocation->node);
    return config_load(&invocation->config, invocation->node);
}

const struct command slurm_command = {
    .name = "slurm",
    .synopsis = "JOB VERB [--user UID] [--stepd PID]",
    .summary = "Do the work of the Slurm plugins; not for use by hand",
    .options = {options},
    .operands = 2,
    .loads_config = true,
    .main = slurm,
};
