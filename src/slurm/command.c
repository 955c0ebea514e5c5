#include "slurm/command.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "resource/namespace/enter.h"
#include "resource/namespace/namespace.h"
#include "slurm/delivery.h"
#include "slurm/drain.h"
#include "slurm/exemption.h"
#include "slurm/held_service.h"
#include "slurm/job.h"
#include "slurm/porter.h"
#include "slurm/protocol.h"
#include "slurm/settings.h"
#include "slurm/start.h"
#include "slurm/ties.h"

#include <errno.h>
#include <fcntl.h>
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
    bool is_for_copy;
};

static void send_pulse(void *context)
{
    struct line *line = context;

    if (clock_now() < line->next_pulse)
        return;
    line->next_pulse = clock_now() + SECOND / 2;
    /* Whoever waits for the copy has been killed, or has given up. */
    if (send(line->fd, (const char[]){MESSAGE_PULSE}, 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
        errno == EPIPE && line->is_for_copy)
        line->duty.interrupted = true;
}

struct verdict {
    enum message message;
    int fds[MOST_FDS]; /* -1 from the first that is missing */
    char *tmpdir;      /* or NULL */
};

static int send_verdict(int fd, const struct verdict *verdict)
{
    AUTO_FREE char *text =
        text_format("%c%s", verdict->message, verdict->tmpdir ? verdict->tmpdir : "");
    struct msghdr message = {.msg_iov = &(struct iovec){text, strlen(text)}, .msg_iovlen = 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof verdict->fds)];
    } control = {0};

    size_t size = 0;

    for (size_t i = 0; i < MOST_FDS && verdict->fds[i] >= 0; i++)
        size += sizeof(int);
    if (size) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), verdict->fds, size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(fd, &message, MSG_NOSIGNAL) < 0 ? fail_errno("cannot answer the plugin") : 0;
}

/* One call from a plugin. */
struct call {
    const struct slurm_job *job;
    const struct config *config;
    const struct error *complaint; /* about the configuration, or NULL */
    struct verdict verdict;
};

static int give_namespaces(struct cell *cell, struct verdict *verdict)
{
    struct namespaces *namespaces = &cell->namespaces;
    const struct process_folder holder = process_folder((pid_t)namespaces->holder.pid);
    AUTO_CLOSE int pids = namespaces->private_pids ? namespace_open_one(holder.text, "pid") : -1;
    int *fd = verdict->fds;

    if ((namespaces->private_pids && pids < 0) || namespace_open_ipc(cell) < 0)
        return -1;
    *fd++ = TAKE_FD(namespaces->mount_fd);
    if (namespaces->private_ipc)
        *fd++ = TAKE_FD(namespaces->ipc_fd);
    *fd = TAKE_FD(pids);
    return 0;
}

static int complain(const struct call *call)
{
    if (call->complaint)
        *error_current() = *call->complaint;
    return -1;
}

/* For a job that has no cell. */
static int stay_outside(const struct call *call, const char *parts)
{
    const struct error cause = *error_current();
    const char *reason = exemption_of(call->job, call->config);

    *error_current() = cause;
    if (!reason)
        return complain(call);
    if (slurm_job_has_options(call->job, call->config, parts))
        return fail("%s, so the job's options for its cell cannot be honoured", reason);
    exemption_note_use(call->config);
    return 0;
}

/* A job that has its cell goes on although somebody has broken the configuration since. */
static int enter(struct call *call, bool is_task)
{
    const struct slurm_job *job = call->job;
    AUTO_CELL struct cell *cell = NULL;
    /* slurmd has its SPANK prolog and epilog join too, before there is a cell and after. */
    bool is_script = !job->stepd && job->uid == 0;
    const char *parts = getenv(PARTS_VARIABLE);

    slurm_job_provide(job, call->config, parts);
    if (slurm_job_enter(job, call->config, is_task, &cell) == 0) {
        /* It would run without its stage-out, and be called a success. */
        if (parts && !ties_of(cell).has_options && !ties_of(cell).refusal)
            return fail("the job's options could not be recorded on this node");
        call->verdict.message = cell->scratch.project ? MESSAGE_DONE_CONFINED : MESSAGE_DONE;
        call->verdict.tmpdir = namespace_tmpdir(cell);
        return give_namespaces(cell, &call->verdict);
    }
    if (error_code() != ENOENT)
        return -1;
    return is_script ? 0 : stay_outside(call, is_task ? parts : NULL);
}

static int join(struct call *call)
{
    return enter(call, false);
}

static int join_as_task(struct call *call)
{
    return enter(call, true);
}

/* If the cell is refused, the slurmstepd stays outside, and its tasks are told why. */
static int join_as_stepd(struct call *call)
{
    AUTO_CELL struct cell *cell = NULL;

    if (call->config->entire_step || call->config->private_pids)
        slurm_job_provide(call->job, call->config, NULL);
    if (slurm_job_open(call->job, call->config, &cell) < 0 || !ties_of(cell).stepds_inside ||
        cell_observe(cell) != CELL_LIVE)
        return 0;
    if (cell_reach(cell) < 0 || porter_provide(cell) < 0)
        return -1;
    return give_namespaces(cell, &call->verdict);
}

static int start(struct call *call)
{
    slurm_job_start(call->job, call->config);
    return 0;
}

static int start_step(struct call *call)
{
    slurm_job_provide(call->job, call->config, getenv(PARTS_VARIABLE));
    return 0;
}

static int deliver(struct call *call)
{
    const char *request = getenv(REQUEST_VARIABLE);
    struct delivery delivery = {
        .moment = WHEN_ASKED,
        .job_has_failed = getenv(FAILED_VARIABLE),
        .has_other_parts = getenv(OTHER_PARTS_VARIABLE),
        .if_any = getenv(IF_ANY_VARIABLE) || text_equal(request, REQUEST_DELIVER_IF_ANY),
    };

    if (text_equal(request, "script"))
        delivery.moment = AFTER_SCRIPT;
    else if (text_equal(request, "step"))
        delivery.moment = AFTER_FIRST_STEP;
    else if (text_equal(request, REQUEST_HOLD))
        delivery.moment = WHEN_ASKED_TO_HOLD;
    call->verdict.message = delivery_make(call->job, call->config, &delivery);
    return 0;
}

static int finish(struct call *call)
{
    if (slurm_job_finish(call->job, call->config))
        call->verdict.message = MESSAGE_UNDELIVERED;
    return 0;
}

/* From the extern step's last call, where Slurm's library is closed to the plugin. A job that has
 * options has the SPANK plugin too, which can still tell Slurm of a failed stage-out. */
static int release(struct call *call)
{
    AUTO_CELL struct cell *cell = NULL;

    if (slurm_job_open(call->job, call->config, &cell) == 0 && cell->staging.outs.count)
        return 0;
    return finish(call);
}

static int serve_held(struct call *call)
{
    const char *request = getenv(REQUEST_VARIABLE);

    if (!request || call->job->uid < 0)
        return fail("held needs a user and a request");
    if (call->complaint)
        return complain(call);
    return held_service_answer(call->config, call->job->uid, request, call->verdict.fds);
}

static int restore(struct call *call)
{
    __attribute__((cleanup(config_free))) struct config config = {0};

    (void)call;
    /* slurmd does not start if this fails, and running jobs need it. */
    if (slurm_config_load_to_build(&config) < 0)
        log_error();
    drain_review_in_background(&config);
    return 0;
}

static int admit(struct call *call)
{
    if (call->complaint)
        return complain(call);
    if (slurm_request_admit(call->job, call->config) < 0) {
        log_error();
        call->verdict.message = MESSAGE_REFUSED;
    }
    return 0;
}

static int obey(const char *verb, struct call *call)
{
    static const struct {
        const char *name;
        int (*obey)(struct call *call);
    } verbs[] = {
        {"admit", admit},       {"restore", restore},     {"start", start},
        {"step", start_step},   {"stepd", join_as_stepd}, {"join", join},
        {"task", join_as_task}, {"deliver", deliver},     {"held", serve_held},
        {"finish", finish},     {"release", release},
    };

    for (size_t i = 0; i < LENGTH(verbs); i++)
        if (text_equal(verb, verbs[i].name))
            return verbs[i].obey(call);
    return fail("usage: jobcell slurm %s", slurm_command.synopsis);
}

static int answer(const char *verb, struct call *call)
{
    AUTO_CLOSE int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct line line = {
        .duty = {.fds = {-1, -1}, .pulse = true, .attend = send_pulse, .context = &line},
        .fd = fd,
        .next_pulse = clock_now() + SECOND,
        .is_for_copy = text_has_word("task deliver", " ", verb)};

    fds_silence(STDOUT_FILENO, STDOUT_FILENO);
    event_set_duty(&line.duty);

    int result = obey(verb, call) < 0 ? -1 : send_verdict(fd, &call->verdict);

    event_set_duty(NULL);
    /* Before the line closes: a plugin cannot wait for a helper that the porter has started. */
    if (result < 0)
        log_line("cell %s: %s", call->job->id, error_text());
    return result;
}

static struct slurm_job job_of(const struct invocation *invocation)
{
    static const struct strings no_facts = {0};
    const char *submission = getenv("SPANK_" SUBMISSION_VARIABLE);

    return (struct slurm_job){
        .id = invocation->operands.items[0],
        .uid = invocation->uid,
        .stepd = (pid_t)invocation->stepd,
        .run = getenv("SLURM_JOB_RESTART_COUNT"),
        .work_dir = getenv("SLURM_JOB_WORK_DIR"),
        .nodes = getenv("SLURM_NODELIST"),
        .options = getenv("SPANK_" OPTIONS_VARIABLE),
        .submission = submission ? submission : getenv(LATE_SUBMISSION_VARIABLE),
        .is_heterogeneous = getenv("SLURM_HET_JOB_ID"),
        .stepds_can_join = text_equal(getenv(JOINS_STEPD_VARIABLE), "1"),
        .facts = &no_facts,
        .name = getenv("SLURM_JOB_NAME"),
        .sluid = getenv("SLURM_JOB_SLUID"),
        .array_job = getenv("SLURM_ARRAY_JOB_ID"),
        .array_task = getenv("SLURM_ARRAY_TASK_ID"),
    };
}

static int slurm(const struct invocation *invocation)
{
    const char *verb = invocation->operands.items[1];
    const struct slurm_job job = job_of(invocation);
    __attribute__((cleanup(config_free))) struct config config = {0};

    /* One of slurmd's descriptors could keep a job's volume busy. */
    fds_close_except(NULL, 0);

    bool configured = slurm_config_load(&config) == 0;
    const struct error complaint = *error_current();
    struct call call = {
        &job, &config, configured ? NULL : &complaint, {MESSAGE_DONE, {-1, -1, -1}}};
    int result = config.state_dir ? 0 : -1;

    if (result == 0 && job.stepd && job.stepds_can_join)
        result = porter_hand_over(&job, &config, verb);
    if (result < 0)
        log_line("cell %s: %s", job.id, error_text());
    else if (result == 0)
        result = answer(verb, &call);
    free(call.verdict.tmpdir);
    return result < 0 ? EXIT_NOT_DONE : EXIT_DONE;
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
