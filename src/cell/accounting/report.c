#include "cell/accounting/report.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/accounting/gauge.h"
#include "cell/steps/step.h"
#include "linux/event.h"
#include "linux/trust.h"
#include "resource/cgroup/meter.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define READER_PATIENCE (10 * SECOND)

static const char *const outcome_names[] = {
    [OUTCOME_ERROR] = "error",     [OUTCOME_EXITED] = "exited", [OUTCOME_SIGNALED] = "signaled",
    [OUTCOME_TIMEOUT] = "timeout", [OUTCOME_OOM] = "oom",       [OUTCOME_CANCELLED] = "cancelled",
};

struct report report_new(void)
{
    return (struct report){
        .exit_code = EXIT_OWN_FAILURE, .signal = -1, .usage = usage_unknown(), .clean = true};
}

const char *report_outcome(const struct report *report)
{
    return outcome_names[report->outcome];
}

void report_failure(struct report *report, const struct cell *cell)
{
    if (cell)
        log_line("cell %s: %s", cell->id, error_text());
    else
        log_error();
    snprintf(report->error, sizeof report->error, "%s", error_text());
}

/* What no cgroup counts, from the processes that we and the holder have reaped. */
static struct usage reaped_usage(const struct cell *cell, bool with_holder)
{
    struct usage usage = usage_unknown();
    struct process_status holder = {0};
    struct rusage reaped;

    if (getrusage(RUSAGE_CHILDREN, &reaped) < 0)
        return usage;
    if (with_holder && cell->namespaces.pid)
        process_status((pid_t)cell->namespaces.holder.pid, &holder);
    usage.of[FIGURE_CPU] = (reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) * MICROSECONDS +
                           reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec +
                           holder.children_cpu_us;
    usage.of[FIGURE_LARGEST_PROCESS] = reaped.ru_maxrss * KIB;
    usage.of[FIGURE_READ] = reaped.ru_inblock * 512;
    usage.of[FIGURE_WRITTEN] = reaped.ru_oublock * 512;
    return usage;
}

struct usage report_usage(const struct cell *cell, const char *leaf, bool is_parent)
{
    struct usage usage = meter_total(cell, leaf);
    struct usage reaped = is_parent ? reaped_usage(cell, !leaf) : usage_unknown();

    usage_fill(&usage, &reaped);
    if (!leaf && usage.of[FIGURE_CPU] >= cell->account.preparation)
        usage.of[FIGURE_CPU] -= cell->account.preparation;
    return usage;
}

static void judge_status(struct report *report, const struct child *job)
{
    /* One that has not ended is stuck in the kernel, with our KILL pending. */
    int status = job->ended ? job->status : SIGKILL;

    report->outcome = WIFSIGNALED(status) ? OUTCOME_SIGNALED : OUTCOME_EXITED;
    report->signal = WIFSIGNALED(status) ? WTERMSIG(status) : -1;
    report->exit_code = job->ended ? child_exit_code(job) : 128 + SIGKILL;
}

static char *describe_memory_limit(const struct cell *cell, int64_t peak)
{
    if (!cell->limits.memory)
        return text_copy("the cell has no limit of its own");
    if (peak >= 0 && peak < cell->limits.memory / 10 * 9)
        return text_format("at %s, by the node's limit or an outer cell's", size_format(peak).text);
    return text_format("limit %s", size_format(cell->limits.memory).text);
}

static void judge_memory(struct report *report, const struct cell *cell)
{
    int64_t kills = report->usage.of[FIGURE_OOM_KILLS];
    AUTO_FREE char *limit = describe_memory_limit(cell, report->usage.of[FIGURE_PEAK_MEMORY]);

    log_line("cell %s: out of memory: the kernel killed %lld process%s (%s)", cell->id,
             (long long)kills, kills == 1 ? "" : "es", limit);
    /* A job that got over the loss and succeeded keeps its success. */
    if (report->exit_code != 0) {
        report->outcome = OUTCOME_OOM;
        report->exit_code = 128 + SIGKILL;
    }
}

void report_judge(struct report *report, const struct cell *cell, const char *leaf,
                  const struct child *job)
{
    report->usage = report_usage(cell, leaf, true);
    report->killed = leaf ? 0 : cell->life.killed;
    if (job)
        judge_status(report, job);
    if (report->usage.of[FIGURE_OOM_KILLS] > 0)
        judge_memory(report, cell);
    /* A mapped page that finds no room can fail in no other way. */
    if (job && cell->limits.shm && report->exit_code == 128 + SIGBUS)
        log_line("cell %s: a bus error, as when " SHM " is full (its cap is %s, from --shm)",
                 cell->id, size_format(cell->limits.shm).text);
    if (cell->life.ending == ENDING_CANCELLED) {
        report->outcome = OUTCOME_CANCELLED;
    } else if (cell->life.ending == ENDING_TIMEOUT) {
        log_line("cell %s: time limit of %s reached", cell->id,
                 duration_format(cell->limits.time).text);
        report->outcome = OUTCOME_TIMEOUT;
        report->exit_code = EXIT_TIMEOUT;
    }
}

void report_scratch(struct report *report, struct cell *cell)
{
    struct gauge gauge = gauge_read(cell);

    report->usage.of[FIGURE_SCRATCH] = gauge.used;
    report->scratch_is_full = gauge.full;
    if (gauge.full && report->exit_code != 0)
        log_line("cell %s: its scratch is full (%s used, limit %s)", cell->id,
                 size_format(gauge.used).text, size_format(cell->limits.scratch).text);
}

void report_teardown(struct report *report, const struct cell *cell,
                     const struct teardown *teardown, int result)
{
    report->held = cell->state == CELL_HELD;
    report->deleting = result == 0 && cell->life.deleting;
    report->clean = result == 0 && !report->held;
    if (result < 0)
        snprintf(report->error, sizeof report->error, "%s", error_text());
    /* A job whose results have not arrived has not succeeded. */
    if ((teardown->stage_out_failed || cell->staging.out != STAGE_OUT_NONE) &&
        report->exit_code == 0) {
        report->outcome = OUTCOME_ERROR;
        report->exit_code = EXIT_OWN_FAILURE;
        if (result == 0)
            snprintf(report->error, sizeof report->error, "its stage-out failed");
    }
}

/* Standard output or error, if that is the same file as `path`; or else -1. */
static int find_job_output(const char *path)
{
    struct stat file;
    struct stat output;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stat(path, &file) == 0 && fstat(fd, &output) == 0 && output.st_ino == file.st_ino &&
            output.st_dev == file.st_dev)
            return fd;
    return -1;
}

static int create(const char *path, int flags)
{
    int fd = open(path, flags | O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);

    return fd < 0 ? fail_errno("--report: cannot open %s", path) : fd;
}

static int create_as_is(const void *path)
{
    return create(path, 0);
}

/* Where the user could have planted a link, root opens the file with the user's rights. */
static int create_for(const struct user *user, const char *path)
{
    AUTO_FREE char *absolute = path_absolute(path);

    if (!absolute)
        return -1;
    if (trust_path(absolute) == 0)
        return create(path, 0);
    if (error_code() != ENOENT)
        return user_act_as(user, create_as_is, path);
    /* A pipe, named as /dev/fd/N, exists although its link leads nowhere. */
    return create(path, path_within(absolute, "/dev/fd") ? 0 : O_EXCL);
}

int report_open(const char *path, const struct user *job_user)
{
    /* With --report /dev/stdout, the report must follow the job's output and not replace it. */
    int output = find_job_output(path);

    if (output >= 0) {
        int fd = fcntl(output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return fd < 0 ? fail_errno("--report") : fd;
    }
    return geteuid() == 0 && job_user ? create_for(job_user, path) : create(path, 0);
}

int report_refusal(int fd, const struct cell *cell, const char *fault)
{
    struct report report = report_new();

    report.fault = fault;
    report_failure(&report, cell);
    report_write(fd, cell, &report);
    return report.exit_code;
}

/* The job may have filled a pipe that nobody reads. */
static int write_patiently(int fd, const char *text, size_t length)
{
    int64_t deadline = clock_now() + READER_PATIENCE;

    for (size_t done = 0; done < length; done += PIPE_BUF) {
        while (!event_wait(fd, POLLOUT, deadline))
            if (event_interrupted() || clock_now() >= deadline)
                return fail("nobody reads it");
        if (file_write_all(fd, text + done, MIN(length - done, PIPE_BUF)) < 0)
            return -1;
    }
    return 0;
}

void report_write(int fd, const struct cell *cell, const struct report *report)
{
    if (fd < 0)
        return;
    AUTO_FREE char *user = cell ? user_name(&cell->user) : NULL;
    AUTO_FREE char *held = report->held ? scratch_path(cell) : NULL;
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    struct json json = {.out = memory_checked(open_memstream(&text, &length))};

    json_open(&json, NULL, '{');
    json_count(&json, "version", 1);
    json_string(&json, "id", cell ? cell->id : NULL);
    json_string(&json, "user", user);
    json_string(&json, "outcome", report_outcome(report));
    json_count(&json, "exit_code", report->exit_code);
    json_count(&json, "signal", report->signal);
    json_ratio(&json, "wall_seconds", report->wall, SECOND);
    usage_json(&json, &report->usage);
    if (!cell || !cell->limits.scratch || report->usage.of[FIGURE_SCRATCH] < 0)
        json_string(&json, "scratch_limit_hit", NULL);
    else
        json_bool(&json, "scratch_limit_hit", report->scratch_is_full);
    json_count(&json, "killed_processes", report->killed);
    json_bool(&json, "shut_down", report->shut_down);
    json_bool(&json, "clean", report->clean);
    json_string(&json, "held", held);
    json_bool(&json, "deleting", report->deleting);
    json_string(&json, "error", *report->error ? report->error : NULL);
    if (report->fault)
        json_string(&json, "fault", report->fault);
    json_close(&json, '}');
    fclose(json.out);
    if (write_patiently(fd, text, length) < 0)
        log_line("--report: %s", error_text());
}
