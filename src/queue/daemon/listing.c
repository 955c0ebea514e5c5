#include "queue/daemon/listing.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/schedule.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/submissions.h"
#include "queue/wire.h"

#include <string.h>
#include <sys/param.h>

#define PAGE_BYTES (1 << 20)

struct page {
    const struct daemon *daemon;
    int64_t reader; /* a uid */
    bool is_paused;
    struct submission submission; /* of the job before, since it may be the next one's too */
    struct strings *items;
    size_t jobs;
    size_t bytes;
};

static void add_unless(struct strings *items, const char *key, int64_t value, int64_t none)
{
    if (value != none)
        items_add_number(items, key, value);
}

static const char *reason_if_ready(const struct page *page, const struct job *job)
{
    if (page->is_paused)
        return "ReqNodeNotAvail";
    return !page->daemon->reserved || page->daemon->reserved == job->id ? "Resources" : "Priority";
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
    items_add_number(items, "time_limit", submission->time_limit);
    items_add_number(items, "throttle", submission->throttle);
    items_add_number(items, "submitted", submission->submitted);
}

static void add_run(struct strings *items, const struct job *job)
{
    items_add_number(items, "restarts", job->restarts);
    add_unless(items, "started", job->started, 0);
    add_unless(items, "ended", job->ended, 0);
    add_unless(items, "exit_code", job->outcome.exit_code, UNKNOWN_FIGURE);
    add_unless(items, "signal", job->outcome.signal, UNKNOWN_FIGURE);
    add_unless(items, "peak_memory", job->outcome.peak_memory, UNKNOWN_FIGURE);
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
}

static bool add_to_page(const struct job *job, void *context)
{
    struct page *page = context;
    struct strings *items = page->items;
    size_t first = items->count;

    if (page->jobs++ == JOBS_PER_PAGE || page->bytes > PAGE_BYTES) {
        items_add(items, "more", "1");
        return false;
    }
    if (page->submission.id != job->submission) {
        submission_free(&page->submission);
        submissions_read(job->submission, &page->submission);
    }
    items_add_number(items, "id", job->id);
    add_request(items, job, &page->submission);
    add_run(items, job);
    if (page->reader == 0 || page->reader == job->uid)
        add_private(items, job, &page->submission);
    items_add(items, "state", job_shown_state(job));
    items_add(items, "reason", job_shown_reason(job, reason_if_ready(page, job)));
    items_add(items, "node", page->daemon->config->node);
    for (size_t i = first; i < items->count; i++)
        page->bytes += strlen(items->items[i]);
    return true;
}

void list_jobs(const struct daemon *daemon, int64_t uid, struct target target,
               const struct strings *request, struct strings *answer)
{
    AUTO_FREE char *pause = marks_read_pause();
    struct page page = {daemon, uid, .is_paused = pause || daemon->trouble.reason, .items = answer};
    struct id_range range = {.last = INT64_MAX};
    int64_t after = items_number(request, "after", 0);

    if (after == INT64_MAX || (target.id && !jobs_resolve(target, &range)))
        return;
    jobs_visit((struct job_filter){MAX(range.first, after + 1), range.last, ANY_UID,
                                   .only_unfinished = !items_number(request, "all", 0)},
               add_to_page, &page);
    submission_free(&page.submission);
}

void describe_node(const struct daemon *daemon, struct strings *answer)
{
    const struct amounts *capacity = &daemon->machine.capacity;
    AUTO_FREE char *pause = marks_read_pause();

    items_add(answer, "node", daemon->config->node);
    items_add_number(answer, "cpus", capacity->of[CPUS]);
    items_add_number(answer, "free_cpus", schedule_free_amounts(daemon).of[CPUS]);
    items_add_number(answer, "memory", capacity->of[MEMORY]);
    items_add_number(answer, "gpus", capacity->of[GPUS]);
    items_add(answer, "drain", pause ? pause : daemon->trouble.reason);
}
