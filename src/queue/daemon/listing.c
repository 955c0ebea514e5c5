#include "queue/daemon/listing.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/dependencies.h"
#include "queue/daemon/picture.h"
#include "queue/policy/obstacle.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/submissions.h"
#include "queue/wire.h"

#include <string.h>
#include <sys/param.h>

#define PAGE_BYTES (1 << 20)
/* Each few bytes of a dependency cost a query, so they fill a page sooner than others. */
#define DEPENDENCY_WEIGHT 32

/* A client chooses its labels, so any other is dropped: it could pass for another item. */
static const char public_labels[] =
    "kind gid tasks cpus_per_task mem_per_cpu mem_per_gpu gres features "
    "qos wckey reservation exclusive";
/* Those that still hold for a job whose size has been changed. */
static const char lasting_labels[] = "kind gid tasks features qos wckey reservation";
static const char private_labels[] = "command submit_line input mail_type mail_user";

struct page {
    struct daemon *daemon;
    int64_t reader; /* a uid */
    bool is_paused;
    struct snapshot snapshot;
    struct submission submission; /* of the job before, since it may be the next one's too */
    char *dependency;             /* the same */
    struct strings *items;
    int64_t room; /* for jobs */
    size_t bytes;
};

static void add_unless(struct strings *items, const char *key, int64_t value, int64_t none)
{
    if (value != none)
        items_add_number(items, key, value);
}

static void add_labels(struct strings *items, const struct submission *submission, const char *keys)
{
    STRINGS_EACH (label, &submission->labels) {
        AUTO_FREE char *key = text_copy_part(label, strcspn(label, "="));

        if (text_has_word(keys, " ", key))
            items_add(items, key, item_value(label, key));
    }
}

static char *describe_start(const struct forecast *forecast, int64_t start)
{
    if (start != NEVER)
        return text_format("it should start by %s", clock_format(start).text);
    return text_copy(forecast->is_blind ? "its start cannot be foreseen"
                                        : "its start is too far off to foresee");
}

static void explain_ready(const struct page *page, const struct job *job)
{
    const struct candidate candidate = picture_of_job(page->daemon, job);
    const struct obstacle obstacle = obstacle_of(&page->snapshot, &candidate);
    const struct forecast *forecast = outlook_get(page->daemon);
    int64_t start = forecast_start_of(forecast, job->id);
    AUTO_FREE char *lack = obstacle.words;
    AUTO_FREE char *when = describe_start(forecast, start);

    items_add(page->items, "reason", obstacle.reason);
    if (job->gpu_type)
        text_replace(&lack, text_format("%s (its type is %s)", lack, job->gpu_type));
    strings_add(page->items, text_format("why=%s; %s", lack, when));
    add_unless(page->items, "expected_start", start, NEVER);
}

static void explain(const struct page *page, const struct job *job)
{
    if (job_is_ready(job) && !page->is_paused) {
        explain_ready(page, job);
        return;
    }
    items_add(page->items, "reason", job_shown_reason(job, "ReqNodeNotAvail"));
    if (job->state == PENDING && job->wait_reasons == WAIT_TOO_LARGE && job->share.of[GPUS] &&
        !page->snapshot.capacity.of[GPUS] && page->daemon->machine.unfenced)
        items_add(page->items, "why", "no job can be kept to its GPUs: see `jobcell doctor`");
    else if (job->state == PENDING)
        items_add(page->items, "why",
                  job_is_ready(job) ? "the queue is drained" : job_wait_in_words(job));
}

/* An array's tasks all wait for the same jobs, unless it has an aftercorr. */
static void add_dependency(struct page *page, const struct job *job)
{
    const char *typed = page->submission.dependency;

    if (job->state != PENDING || !(job->wait_reasons & (WAIT_DEPENDENCY | WAIT_DOOMED)))
        return;
    if (!page->dependency || (typed && strcasestr(typed, "aftercorr"))) {
        text_replace(&page->dependency, dependencies_describe(job));
        page->bytes += page->dependency ? DEPENDENCY_WEIGHT * strlen(page->dependency) : 0;
    }
    items_add(page->items, "dependency", page->dependency);
}

static void add_request(struct strings *items, const struct job *job,
                        const struct submission *submission)
{
    if (job->task != NO_TASK) {
        items_add_number(items, "array", job->submission);
        items_add_number(items, "task", job->task);
    }
    items_add_number(items, "uid", job->uid);
    items_add(items, "user", submission->user);
    items_add(items, "name", submission->name);
    items_add(items, "partition", submission->partition);
    items_add(items, "account", submission->account);
    items_add_number(items, "cpus", job->share.of[CPUS]);
    items_add_number(items, "memory", job->share.of[MEMORY]);
    items_add_number(items, "gpus", job->share.of[GPUS]);
    items_add_number(items, "scratch", job->share.of[SCRATCH]);
    items_add_number(items, "time_limit", job->time_limit);
    items_add_number(items, "throttle", submission->throttle);
    items_add_number(items, "submitted", submission->submitted);
    add_unless(items, "begin", submission->begin, 0);
    items_add_number(items, "requeue", submission->requeue);
    add_unless(items, "nice", job->nice, 0);
    add_unless(items, "front", job->front, 0);
    add_unless(items, "preemptible", job->is_preemptible, false);
    add_unless(items, "keeps_others_out", job->keeps_others_out, false);
    items_add(items, "gpu_type", job->gpu_type);
    add_labels(items, submission, job->is_resized ? lasting_labels : public_labels);
    if (job->is_preemptible)
        items_add(items, "qos", PREEMPTIBLE_QOS);
    else if (text_equal(items_text(&submission->labels, "qos", NULL), PREEMPTIBLE_QOS))
        items_add(items, "qos", "normal");
}

static void add_run(struct strings *items, const struct job *job)
{
    items_add_number(items, "restarts", job->restarts);
    add_unless(items, "started", job->started, 0);
    add_unless(items, "ended", job->ended, 0);
    add_unless(items, "exit_code", job->outcome.exit_code, UNKNOWN_FIGURE);
    add_unless(items, "signal", job->outcome.signal, UNKNOWN_FIGURE);
    add_unless(items, "peak_memory", job->outcome.peak_memory, UNKNOWN_FIGURE);
    add_unless(items, "cpu_us", job->outcome.cpu_us, UNKNOWN_FIGURE);
    add_unless(items, "resident", job->outcome.resident, UNKNOWN_FIGURE);
    add_unless(items, "cancelled_by", job->cancelled_by, NO_USER);
    add_unless(items, "suspended", job->suspended, 0);
    add_unless(items, "suspended_for", job_time_suspended(job, clock_calendar()), 0);
    add_unless(items, "preempted", job->preempted, 0);
    items_add(items, "cores", job->cores);
    items_add(items, "devices", job->devices);
}

static void add_private(struct strings *items, const struct job *job,
                        const struct submission *submission)
{
    items_add(items, "comment", submission->comment);
    items_add(items, "work_dir", submission->work_dir);
    items_add(items, "output", submission->output);
    items_add(items, "error", submission->error);
    items_add(items, "note", job->note);
    add_labels(items, submission, private_labels);
}

static bool add_to_page(const struct job *job, void *context)
{
    struct page *page = context;
    struct strings *items = page->items;
    size_t first = items->count;

    if (page->room-- == 0 || page->bytes > PAGE_BYTES) {
        items_add(items, "more", "1");
        return false;
    }
    if (page->submission.id != job->submission) {
        submission_free(&page->submission);
        free_pointer(&page->dependency);
        submissions_read(job->submission, &page->submission);
    }
    items_add_number(items, "id", job->id);
    add_request(items, job, &page->submission);
    add_run(items, job);
    add_dependency(page, job);
    if (page->reader == 0 || page->reader == job->uid)
        add_private(items, job, &page->submission);
    items_add(items, "state", job_shown_state(job));
    explain(page, job);
    items_add(items, "node", page->daemon->config->node);
    for (size_t i = first; i < items->count; i++)
        page->bytes += strlen(items->items[i]);
    return true;
}

void list_jobs(struct daemon *daemon, int64_t uid, struct target target,
               const struct strings *request, struct strings *answer)
{
    AUTO_FREE char *pause = marks_read_pause();
    struct page page = {daemon, uid, .is_paused = pause || daemon->trouble.reason, .items = answer};
    struct id_range range = {.last = INT64_MAX};
    int64_t after = items_number(request, "after", 0);

    page.room = MIN(MAX(items_number(request, "most", JOBS_PER_PAGE), 1), JOBS_PER_PAGE);
    if (after == INT64_MAX || (target.id && !jobs_resolve(target, &range)))
        return;
    page.snapshot = picture_of_runs(daemon);
    jobs_visit((struct job_filter){MAX(range.first, after + 1), range.last, ANY_UID,
                                   .only_unfinished = !items_number(request, "all", 0)},
               add_to_page, &page);
    snapshot_clear(&page.snapshot);
    submission_free(&page.submission);
    free_pointer(&page.dependency);
}
