#include "queue/daemon/listing.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/dependencies.h"
#include "queue/daemon/schedule.h"
#include "queue/policy/backfill.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/submissions.h"
#include "queue/wire.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PAGE_BYTES (1 << 20)
/* Each few bytes of a dependency cost a query, so they fill a page sooner than others. */
#define DEPENDENCY_WEIGHT 32

/* A client chooses its labels, so any other is dropped: it could pass for another item. */
static const char public_labels[] =
    "kind gid tasks cpus_per_task mem_per_cpu mem_per_gpu gres features "
    "qos wckey reservation nice exclusive";
static const char private_labels[] = "command submit_line input mail_type mail_user";

struct page {
    const struct daemon *daemon;
    int64_t reader; /* a uid */
    bool is_paused;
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

/* Only the reserved job has one: the time limits of those that run say when it is sure to fit. */
static int64_t expected_start(const struct page *page, const struct job *job)
{
    const struct daemon *daemon = page->daemon;

    if (job->id != daemon->reserved || !job_is_ready(job) || page->is_paused)
        return NEVER;

    AUTO_SNAPSHOT struct snapshot snapshot = {clock_calendar(), daemon->machine.capacity,
                                              daemon->outside, .reserved.share = job->share};

    EACH_RUN (run, daemon)
        if (!run->is_over)
            snapshot_add_booking(&snapshot,
                                 (struct booking){run->id, run->uid, run->share, run->end});
    return backfill_sure_start(&snapshot);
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
    add_unless(items, "begin", submission->begin, 0);
    items_add_number(items, "requeue", submission->requeue);
    add_labels(items, submission, public_labels);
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
    add_unless(items, "expected_start", expected_start(page, job), NEVER);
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

    page.room = MIN(MAX(items_number(request, "most", JOBS_PER_PAGE), 1), JOBS_PER_PAGE);
    if (after == INT64_MAX || (target.id && !jobs_resolve(target, &range)))
        return;
    jobs_visit((struct job_filter){MAX(range.first, after + 1), range.last, ANY_UID,
                                   .only_unfinished = !items_number(request, "all", 0)},
               add_to_page, &page);
    submission_free(&page.submission);
    free_pointer(&page.dependency);
}

static int count_groups(const struct topology *topology, const size_t *group_of)
{
    cpu_set_t groups = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &topology->allowed))
            CPU_SET(group_of[cpu], &groups);
    return CPU_COUNT(&groups);
}

/* A NUMA node counts as a socket. Nothing is said unless the queue has every CPU and they divide
 * evenly, since clients multiply the three numbers. */
static void describe_shape(const struct topology *topology, int64_t cpus, struct strings *answer)
{
    int sockets = count_groups(topology, topology->node_of);
    int cores = count_groups(topology, topology->core_of);

    if (cpus != CPU_COUNT(&topology->allowed) || !sockets || !cores || cores % sockets ||
        cpus % cores)
        return;
    items_add_number(answer, "sockets", sockets);
    items_add_number(answer, "cores_per_socket", cores / sockets);
    items_add_number(answer, "threads_per_core", cpus / cores);
}

void describe_node(const struct daemon *daemon, struct strings *answer)
{
    const struct amounts *capacity = &daemon->machine.capacity;
    struct amounts spare = schedule_free_amounts(daemon);
    AUTO_FREE char *pause = marks_read_pause();

    items_add(answer, "node", daemon->config->node);
    items_add_number(answer, "cpus", capacity->of[CPUS]);
    items_add_number(answer, "free_cpus", spare.of[CPUS]);
    items_add_number(answer, "memory", capacity->of[MEMORY]);
    items_add_number(answer, "gpus", capacity->of[GPUS]);
    items_add_number(answer, "free_memory", spare.of[MEMORY]);
    items_add_number(answer, "free_gpus", spare.of[GPUS]);
    items_add_number(answer, "scratch", capacity->of[SCRATCH]);
    items_add(answer, "features", daemon->config->features);
    items_add_number(answer, "grace", daemon->config->grace);
    items_add_number(answer, "uid", geteuid());
    if (daemon->topology)
        describe_shape(daemon->topology, capacity->of[CPUS], answer);
    items_add(answer, "drain", pause ? pause : daemon->trouble.reason);
}
