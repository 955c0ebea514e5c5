#include "queue/daemon/mail.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "job/variables.h"
#include "queue/store/jobs.h"
#include "queue/store/outbox.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#define LONGEST_ADDRESS 1000

struct letter {
    const struct job *job;
    struct submission submission;
    enum mail_type type;
    bool is_summary; /* of a whole array */
    const char *state;
    int64_t exit_code; /* or UNKNOWN_FIGURE */
    struct strings items;
};

bool mail_is_address(const char *text)
{
    for (const char *at = text; *at; at++) {
        bool starts_one = at == text || at[-1] == ',';

        if (!isalnum((unsigned char)*at) && *at != '_' && (starts_one || !strchr("@.+-=%,", *at)))
            return false;
    }
    return *text && strlen(text) <= LONGEST_ADDRESS;
}

static char *format_span(int64_t span)
{
    int seconds = (int)(MAX(span, 0) % DAY / SECOND);
    AUTO_FREE char *days = span >= DAY ? text_format("%" PRId64 "-", span / DAY) : text_copy("");

    return text_format("%s%02d:%02d:%02d", days, seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static char *name_job(const struct letter *letter)
{
    const struct job *job = letter->job;

    if (job->task == NO_TASK)
        return text_format("Job_id=%" PRId64, job->id);
    if (letter->is_summary)
        return text_format("Array Summary Job_id=%" PRId64 "_* (%" PRId64 ")", job->submission,
                           job->submission);
    return text_format("Array Task Job_id=%" PRId64 "_%" PRId64 " (%" PRId64 ")", job->submission,
                       job->task, job->id);
}

static char *tell_time(struct letter *letter)
{
    const struct job *job = letter->job;
    int64_t end = job->ended ? job->ended : clock_calendar();
    bool has_begun = letter->type == MAIL_BEGIN;

    if (!job->started || letter->is_summary)
        return text_copy("");

    AUTO_FREE char *span =
        format_span(has_begun ? job->started - letter->submission.submitted
                              : end - job->started - job_time_suspended(job, end));

    items_add(&letter->items, has_begun ? "SLURM_JOB_QUEUED_TIME" : "SLURM_JOB_RUN_TIME", span);
    return text_format(", %s time %s", has_begun ? "Queued" : "Run", span);
}

static char *tell_outcome(struct letter *letter)
{
    int code = (int)MAX(letter->exit_code, 0) & 0xff;
    int signal = letter->is_summary ? 0 : (int)MAX(letter->job->outcome.signal, 0);

    if (letter->type != MAIL_END && letter->type != MAIL_FAIL)
        return text_copy("");
    if (signal)
        code = 0;
    items_add_number(&letter->items, "SLURM_JOB_EXIT_CODE", W_EXITCODE(code, signal));
    strings_add(&letter->items, text_format("SLURM_JOB_EXIT_CODE2=%d:%d", code, signal));
    items_add_number(&letter->items, "SLURM_JOB_EXIT_CODE_MAX", code);
    if (letter->is_summary)
        return text_format(code ? ", %s, MaxExitCode [%d]" : ", %s, ExitCode [0-%d]",
                           code ? "Mixed" : letter->state, code);
    return text_format(signal ? ", %s" : ", %s, ExitCode %d", letter->state, code);
}

static void add_variables(struct letter *letter)
{
    const struct job *job = letter->job;
    const struct submission *submission = &letter->submission;
    struct strings *items = &letter->items;
    int64_t id = letter->is_summary ? job->submission : job->id;

    items_add_number(items, "SLURM_JOB_ID", id);
    items_add_number(items, "SLURM_JOBID", id);
    items_add(items, "SLURM_JOB_NAME", submission->name);
    items_add(items, "SLURM_JOB_USER", submission->user);
    items_add_number(items, "SLURM_JOB_UID", job->uid);
    items_add(items, "SLURM_JOB_ACCOUNT", submission->account);
    items_add(items, "SLURM_JOB_COMMENT", submission->comment);
    items_add(items, "SLURM_JOB_PARTITION", submission->partition ? submission->partition : "main");
    items_add(items, "SLURM_JOB_WORK_DIR", submission->work_dir);
    items_add(items, "SLURM_CLUSTER_NAME", CLUSTER_NAME);
    items_add_number(items, "SLURM_JOB_RESTART_COUNT", job->restarts);
    items_add(items, "SLURM_JOB_STATE", letter->state);
    items_add(items, "SLURM_JOB_MAIL_TYPE", mail_type_phrase(letter->type));
    if (job->started)
        items_add_number(items, "SLURM_JOB_START_TIME", job->started / SECOND);
    if (job->ended)
        items_add_number(items, "SLURM_JOB_END_TIME", job->ended / SECOND);
    if (job->task != NO_TASK)
        items_add_number(items, "SLURM_ARRAY_JOB_ID", job->submission);
    if (job->task != NO_TASK && !letter->is_summary)
        items_add_number(items, "SLURM_ARRAY_TASK_ID", job->task);
}

static void post(struct letter letter)
{
    const struct submission *submission = &letter.submission;

    if (!submissions_read(letter.job->submission, &letter.submission))
        return;

    AUTO_FREE char *job = name_job(&letter);
    AUTO_FREE char *name = text_printable(submission->name);
    AUTO_FREE char *time = tell_time(&letter);
    AUTO_FREE char *outcome = tell_outcome(&letter);

    add_variables(&letter);
    items_add(&letter.items, "to", items_text(&submission->labels, "mail_user", submission->user));
    strings_add(&letter.items, text_format("subject=Slurm %s Name=%s %s%s%s", job, name,
                                           mail_type_phrase(letter.type), time, outcome));
    outbox_put(&letter.items);
    strings_free(&letter.items);
    submission_free(&letter.submission);
}

static bool speaks_for_itself(const struct job *job)
{
    return job->task == NO_TASK || job->mail & MAIL_ARRAY_TASKS;
}

void mail_tell(struct job *job, enum mail_type type)
{
    bool is_due = job->mail & ~job->mailed & type;

    job->mailed |= type;
    if (is_due && speaks_for_itself(job))
        post((struct letter){job, .type = type, .state = state_name(job->state),
                             .exit_code = job->outcome.exit_code});
}

void mail_tell_start(struct job *job)
{
    if (speaks_for_itself(job))
        mail_tell(job, MAIL_BEGIN);
    else if (job->mail & MAIL_BEGIN && progress_announce(job->submission))
        post((struct letter){job, .type = MAIL_BEGIN, .is_summary = true, .state = "RUNNING"});
}

/* As in Slurm, a cancel is an end but no failure, and a failure gets one mail and not both. */
static enum mail_type type_of_end(const struct job *job, bool has_failed)
{
    return has_failed && job->mail & MAIL_FAIL ? MAIL_FAIL : MAIL_END;
}

void mail_tell_end(struct job *job, bool is_last_of_its_array)
{
    if (speaks_for_itself(job)) {
        if (job->state == TIMEOUT)
            mail_tell(job, MAIL_TIME_LIMIT);
        mail_tell(job, type_of_end(job, job->state != COMPLETED && job->state != CANCELLED));
    } else if (is_last_of_its_array) {
        int64_t status = jobs_status(progress_read(job->submission).jobs);
        enum mail_type type = type_of_end(job, status != 0);

        if (job->mail & type)
            post((struct letter){job, .type = type, .is_summary = true,
                                 .state = status ? "FAILED" : "COMPLETED", .exit_code = status});
    }
}
