#include "cell/report.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/life.h"
#include "cell/step.h"
#include "linux/trust.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const outcome_names[] = {
    [OUTCOME_ERROR] = "error",     [OUTCOME_EXITED] = "exited", [OUTCOME_SIGNALED] = "signaled",
    [OUTCOME_TIMEOUT] = "timeout", [OUTCOME_OOM] = "oom",       [OUTCOME_CANCELLED] = "cancelled",
};

struct report report_new(void)
{
    return (struct report){.exit_code = EXIT_OWN_FAILURE,
                           .signal = -1,
                           .usage = {-1, -1, -1},
                           .scratch.used = -1,
                           .clean = true};
}

void report_failure(struct report *report, const struct cell *cell)
{
    if (cell)
        log_line("cell %s: %s", cell->id, error_text());
    else
        log_error();
    snprintf(report->error, sizeof report->error, "%s", error_text());
}

/* Without a cgroup, what we and the holder have reaped is all that has run. */
static int64_t reaped_cpu_us(const struct cell *cell, bool with_holder)
{
    struct process_status holder = {0};
    struct rusage usage;

    if (getrusage(RUSAGE_CHILDREN, &usage) < 0)
        return -1;
    if (with_holder && cell->pid_namespace)
        process_status((pid_t)cell->holder.pid, &holder);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
           usage.ru_stime.tv_usec + holder.children_cpu_us;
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
    int64_t kills = report->usage.oom_kills;
    AUTO_FREE char *limit = describe_memory_limit(cell, report->usage.peak_memory);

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
    report->usage = cgroup_usage(cell, leaf);
    if (report->usage.cpu_us < 0 && cell->measured)
        report->usage.cpu_us = reaped_cpu_us(cell, !leaf);
    report->killed = leaf ? 0 : cell->killed;
    if (job)
        judge_status(report, job);
    if (report->usage.oom_kills > 0)
        judge_memory(report, cell);
    if (cell->ending == ENDING_CANCELLED) {
        report->outcome = OUTCOME_CANCELLED;
    } else if (cell->ending == ENDING_TIMEOUT) {
        log_line("cell %s: time limit of %s reached", cell->id,
                 duration_format(cell->limits.time).text);
        report->outcome = OUTCOME_TIMEOUT;
        report->exit_code = EXIT_TIMEOUT;
    }
}

void report_scratch(struct report *report, struct cell *cell)
{
    report->scratch = gauge_read(cell);
    if (report->scratch.full && report->exit_code != 0)
        log_line("cell %s: its scratch is full (%s used, limit %s)", cell->id,
                 size_format(report->scratch.used).text, size_format(cell->limits.scratch).text);
}

void report_teardown(struct report *report, const struct cell *cell, int result)
{
    report->held = cell->state == CELL_HELD;
    report->deleting = result == 0 && cell->deleting;
    report->clean = result == 0 && !report->held;
    if (result < 0) {
        cell_log_stuck(cell);
        snprintf(report->error, sizeof report->error, "%s", error_text());
    }
    /* A job whose results have not arrived has not succeeded. */
    if ((cell->local.stage_out_failed || cell->stage_out != STAGE_OUT_NONE) &&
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

int report_open(const char *path, const char *job_user)
{
    /* With --report /dev/stdout, the report must follow the job's output and not replace it. */
    int output = find_job_output(path);
    struct user user = {0};

    if (output >= 0) {
        int fd = fcntl(output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return fd < 0 ? fail_errno("--report") : fd;
    }
    if (geteuid() != 0 || !job_user || user_find(job_user, &user) < 0)
        return create(path, 0);
    int fd = create_for(&user, path);
    free_pointer(&user.name);
    return fd;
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
    json_string(&json, "outcome", outcome_names[report->outcome]);
    json_count(&json, "exit_code", report->exit_code);
    json_count(&json, "signal", report->signal);
    json_ratio(&json, "wall_seconds", report->wall, SECOND);
    json_ratio(&json, "cpu_seconds", report->usage.cpu_us, 1000000);
    json_count(&json, "peak_memory_bytes", report->usage.peak_memory);
    json_count(&json, "oom_kills", report->usage.oom_kills);
    json_count(&json, "scratch_used_bytes", report->scratch.used);
    if (report->scratch.used < 0)
        json_string(&json, "scratch_limit_hit", NULL);
    else
        json_bool(&json, "scratch_limit_hit", report->scratch.full);
    json_count(&json, "killed_processes", report->killed);
    json_bool(&json, "clean", report->clean);
    json_string(&json, "held", held);
    json_bool(&json, "deleting", report->deleting);
    json_string(&json, "error", *report->error ? report->error : NULL);
    json_close(&json, '}');
    fclose(json.out);
    if (file_write_all(fd, text, length) < 0)
        log_line("--report: %s", error_text());
}
