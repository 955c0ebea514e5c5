#include "queue/daemon/changes.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "job/start.h"
#include "queue/daemon/admission.h"
#include "queue/daemon/dependencies.h"
#include "queue/daemon/runs.h"
#include "queue/daemon/throttle.h"
#include "queue/daemon/turns.h"
#include "queue/policy/downtime.h"
#include "queue/policy/share.h"
#include "queue/policy/snapshot.h"
#include "queue/store/alarms.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/needs.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"
#include "record/format.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define LARGEST_NUMBER (INT64_C(1) << 50)
/* Ahead of any user's share and wait. */
#define NICE_OF_THE_FRONT (-1000000)

struct change {
    struct daemon *daemon;
    const struct strings *request;
    struct id_range jobs;
    struct job job; /* the last that has not ended, which stands for them all */
    struct submission submission;
    int64_t uid;
    bool is_by_administrator;
    bool any_waits;      /* of all that the request names */
    bool breaks_promise; /* if all of it succeeds */
};

static bool asks_for(const struct change *change, const char *key)
{
    return items_text(change->request, key, NULL);
}

static int read_number(const struct change *change, const char *key, int64_t least, int64_t *value)
{
    *value = items_number(change->request, key, *value);
    return *value < least || *value > LARGEST_NUMBER ? fail("the job's %s is out of range", key)
                                                     : 0;
}

static void for_each_job(const struct change *change, enum work work, int64_t value)
{
    backlog_add(work, change->jobs, value, NULL);
}

static int check_waits(const struct change *change, const char *what)
{
    return change->any_waits ? 0 : fail("it has started, so its %s cannot change", what);
}

static int check_is_whole(const struct change *change, const char *what)
{
    if (change->jobs.last - change->jobs.first + 1 != change->submission.size)
        return fail("an array's tasks share their %s; name the whole array", what);
    return 0;
}

int changes_check_timing(const struct daemon *daemon, int64_t id)
{
    AUTO_CELL struct cell *cell = runs_open_cell(daemon, id);

    if (cell && !job_follows_timing(cell))
        return fail("job %" PRId64 " was started by an older jobcell, which keeps its time", id);
    if (cell && cell->file.bytes_read > LARGEST_RECORD / 2)
        return fail("job %" PRId64 " has been changed too often", id);
    return 0;
}

/* Or a short time limit would be a way past any job. */
static int check_keeps_clear(const struct job *job, int64_t start, int64_t limit)
{
    AUTO_JOB struct job passed = {0};
    int64_t span = limit && job->span ? job->span - job->time_limit + limit : 0;

    if (!job->passed || latest_end(start, span) <= job->passed_until ||
        !jobs_read(job->passed, &passed) || !job_is_ready(&passed) || passed.uid == job->uid)
        return 0;
    return fail("it has passed job %" PRId64 ", and must be gone by %s while that waits", passed.id,
                clock_format(job->passed_until).text);
}

static int check_time_of_run(const struct change *change, const struct job *job, int64_t limit)
{
    int64_t now = clock_calendar();
    int64_t start = job->started + job_time_suspended(job, now);
    const struct downtime downtime = marks_read_downtime(now, NULL);
    bool is_longer = job->time_limit && (!limit || limit > job->time_limit);

    if (limit && start + limit <= now && asks_for(change, "keeps_running"))
        return fail("it has run for %s, so that would end it; to add time, write +%s",
                    duration_format((now - start) / SECOND * SECOND).text,
                    duration_format(limit).text);
    if (is_longer && !change->is_by_administrator &&
        !downtime_allows(downtime, now, latest_end(start, limit)))
        return fail("it would run into the downtime at %s", clock_format(downtime.start).text);
    if (is_longer && !change->is_by_administrator && check_keeps_clear(job, start, limit) < 0)
        return fail_advising("root can give it more");
    return changes_check_timing(change->daemon, job->id);
}

/* Sets the limit that a job would have. */
static int check_time(const struct change *change, const struct job *job, int64_t *limit)
{
    int64_t old = job->time_limit;
    int64_t more = 0;

    *limit = old;
    if (read_number(change, "time", 0, limit) < 0 ||
        read_number(change, "more_time", -FARTHEST_TIME, &more) < 0)
        return -1;
    if (more && !*limit)
        return fail("it has no time limit to add to or take from");
    *limit += more;
    if (*limit > FARTHEST_TIME || (more && *limit <= 0))
        return fail("the time limit would be out of range");

    /* Root may have given it more than its user could. */
    bool is_shorter =
        *limit && (!old || *limit <= old) && (more || change->jobs.first == change->jobs.last);

    if (!change->is_by_administrator && !is_shorter &&
        share_check_time(*limit, change->daemon->config) < 0)
        return fail_advising("root can give it more");
    return job->state == PENDING ? 0 : check_time_of_run(change, job, *limit);
}

static int change_time(struct change *change)
{
    int64_t limit = 0;

    EACH_RUN (run, change->daemon)
        if (!run->is_over && run->job.id >= change->jobs.first &&
            run->job.id <= change->jobs.last && check_time(change, &run->job, &limit) < 0)
            return -1;
    if (check_time(change, &change->job, &limit) < 0)
        return -1;
    if (asks_for(change, "time"))
        for_each_job(change, WORK_SET_TIME, limit);
    else
        for_each_job(change, change->is_by_administrator ? WORK_GRANT_TIME : WORK_ADD_TIME,
                     items_number(change->request, "more_time", 0));
    return 0;
}

/* Its memory for each CPU, if that is how it was given; or else 0. */
static int64_t memory_per_cpu(const struct change *change, const struct spec *spec)
{
    const struct amounts *share = &change->job.share;
    int64_t each = spec->request.limits.memory
                       ? items_number(&change->submission.labels, "mem_per_cpu", 0)
                       : change->daemon->config->memory_per_cpu;

    return share->of[MEMORY] / share->of[CPUS] == each ? each : 0;
}

/* As if it were submitted so. Memory that was given for each CPU follows them. */
static int settle_size(const struct change *change, struct amounts share, bool is_preemptible)
{
    AUTO_SPEC struct spec spec = {0};
    const struct daemon *daemon = change->daemon;
    int64_t tasks = items_number(&change->submission.labels, "tasks", 1);

    if (submissions_read_spec(change->submission.id, &spec) < 0)
        return -1;
    if (asks_for(change, "cpus") && share.of[CPUS] < tasks)
        return fail("its %" PRId64 " tasks need a CPU each", tasks);

    int64_t each = asks_for(change, "memory") ? 0 : memory_per_cpu(change, &spec);

    if (each)
        share.of[MEMORY] = MIN(share.of[CPUS], LARGEST_NUMBER / each) * each;
    spec.whole_node = false;
    spec.is_preemptible = is_preemptible;
    spec.request.limits.cpu_thousandths = share.of[CPUS] * 1000;
    spec.request.gpus = share.of[GPUS];
    if (asks_for(change, "memory") || spec.request.limits.memory)
        spec.request.limits.memory = share.of[MEMORY];
    if (request_check(&spec.request) < 0 ||
        share_for(&spec, &daemon->machine, daemon->config, &share) < 0)
        return -1;
    if (each && asks_for(change, "cpus"))
        for_each_job(change, WORK_SET_MEMORY, share.of[MEMORY]);
    return 0;
}

static int change_size(struct change *change)
{
    static const struct {
        const char *key;
        enum supply_kind kind;
        int64_t least;
        enum work work;
    } sizes[] = {{"cpus", CPUS, 1, WORK_SET_CPUS},
                 {"memory", MEMORY, 1, WORK_SET_MEMORY},
                 {"gpus", GPUS, 0, WORK_SET_GPUS}};
    struct amounts share = change->job.share;
    bool is_preemptible = items_number(change->request, "preemptible", change->job.is_preemptible);

    if (check_waits(change, "size or kind") < 0)
        return -1;
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        if (!asks_for(change, sizes[i].key))
            continue;
        if (read_number(change, sizes[i].key, sizes[i].least, &share.of[sizes[i].kind]) < 0)
            return -1;
        for_each_job(change, sizes[i].work, share.of[sizes[i].kind]);
    }
    if (asks_for(change, "preemptible"))
        for_each_job(change, WORK_SET_PREEMPTIBLE, is_preemptible);
    return settle_size(change, share, is_preemptible);
}

static int change_nice(struct change *change)
{
    int64_t nice = items_number(change->request, "nice", 0);

    if (check_waits(change, "niceness") < 0 || admission_check_nice(nice, change->uid) < 0)
        return -1;
    for_each_job(change, WORK_SET_NICE, nice);
    return 0;
}

/* A user's goes before their other jobs, and the administrator's before everybody's. */
static int move_to_front(struct change *change)
{
    struct daemon *daemon = change->daemon;
    AUTO_JOB struct job reserved = {0};

    if (check_waits(change, "place") < 0)
        return -1;
    daemon->last_front = MAX(clock_calendar(), daemon->last_front + 1);
    for_each_job(change, WORK_SET_FRONT, -daemon->last_front);
    if (change->is_by_administrator)
        for_each_job(change, WORK_SET_NICE, NICE_OF_THE_FRONT);
    else if (change->job.nice > 0 && !asks_for(change, "nice"))
        for_each_job(change, WORK_SET_NICE, 0);
    if (change->is_by_administrator ||
        (jobs_read(daemon->turns.reserved, &reserved) && reserved.uid == change->job.uid))
        change->breaks_promise = true;
    return 0;
}

static int replace_text(const struct change *change, const char *key, char **text)
{
    const char *value = items_text(change->request, key, "");

    if (strlen(value) > LONGEST_LABEL)
        return fail("a %s may have %d bytes", key, LONGEST_LABEL);
    if (check_is_whole(change, key) < 0)
        return -1;
    text_replace(text, *value ? text_copy(value) : NULL);
    return 0;
}

static int change_comment(struct change *change)
{
    return replace_text(change, "comment", &change->submission.comment);
}

/* Its files and its singletons go by the name. */
static int change_name(struct change *change)
{
    AUTO_JOB struct job first = {0};

    if (check_is_whole(change, "name") < 0)
        return -1;
    if (!jobs_read(change->submission.id, &first) || first.state != PENDING ||
        change->job.state != PENDING)
        return fail("it has started, so its name cannot change");
    if (!*items_text(change->request, "name", ""))
        return fail("a job needs a name");
    return replace_text(change, "name", &change->submission.name);
}

static int change_throttle(struct change *change)
{
    struct submission *submission = &change->submission;

    if (submission->first_task == NO_TASK)
        return fail("only an array has a throttle");
    if (check_is_whole(change, "throttle") < 0 ||
        read_number(change, "throttle", 0, &submission->throttle) < 0)
        return -1;
    throttle_set(submission);
    return 0;
}

static int change_begin(struct change *change)
{
    struct submission *submission = &change->submission;

    if (check_waits(change, "start") < 0 || check_is_whole(change, "start") < 0 ||
        read_number(change, "begin", 0, &submission->begin) < 0)
        return -1;

    const struct alarm alarm = {submission->id, .time = submission->begin};
    bool is_later = submission->begin > clock_calendar();

    if (is_later)
        alarms_set(alarm);
    else
        alarms_drop(alarm);
    for_each_job(change, is_later ? WORK_ADD_WAITS : WORK_DROP_WAITS, WAIT_BEGIN);
    return 0;
}

/* Since it may name only earlier jobs, there can be no circle. */
static int check_new_dependencies(const struct submission *submission,
                                  const struct dependencies *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct dependency *dependency = &list->items[i];

        if (dependency->kind != SINGLETON && dependency->target.id >= submission->id)
            return fail("a job can depend only on those that were submitted before it");
        if (dependency->kind == AFTER_CORRESPONDING && submission->first_task != NO_TASK)
            return fail("an array can be given aftercorr only when it is submitted");
    }
    return 0;
}

static int change_dependency(struct change *change)
{
    struct submission *submission = &change->submission;
    AUTO_DEPENDENCIES struct dependencies list = {0};

    if (check_waits(change, "dependency") < 0 ||
        replace_text(change, "dependency", &submission->dependency) < 0 ||
        (submission->dependency && dependencies_parse(submission->dependency, &list) < 0) ||
        check_new_dependencies(submission, &list) < 0)
        return -1;
    needs_drop(submission->id);
    if (!list.count) {
        for_each_job(change, WORK_DROP_WAITS, WAIT_DEPENDENCY | WAIT_DOOMED);
        return 0;
    }
    for_each_job(change, WORK_ADD_WAITS, WAIT_DEPENDENCY);
    for_each_job(change, WORK_DROP_WAITS, WAIT_DOOMED);
    return dependencies_add(submission, &list);
}

static const struct {
    const char *keys; /* any of which asks for it */
    int (*apply)(struct change *change);
} kinds[] = {
    {"time more_time", change_time},
    {"cpus memory gpus preemptible", change_size},
    {"nice", change_nice},
    {"front", move_to_front},
    {"name", change_name},
    {"comment", change_comment},
    {"throttle", change_throttle},
    {"begin", change_begin},
    {"dependency", change_dependency},
};

static bool asks_for_any(const struct change *change, const char *keys)
{
    AUTO_STRINGS struct strings each = strings_split(keys, " ");

    STRINGS_EACH (key, &each)
        if (asks_for(change, key))
            return true;
    return false;
}

static int apply_all(struct change *change)
{
    bool asks_anything = false;

    if (!jobs_read(jobs_last_unfinished(change->jobs), &change->job) ||
        !submissions_read(change->jobs.submission, &change->submission))
        return fail("the job has ended");
    if (change->job.wait_reasons & WAIT_ADMISSION)
        return fail("the array is still being stored; try again");

    int64_t namesake = progress_next_namesake(change->submission.id);

    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (!asks_for_any(change, kinds[i].keys))
            continue;
        asks_anything = true;
        if (kinds[i].apply(change) < 0)
            return -1;
    }
    if (asks_for_any(change, "name comment throttle begin dependency"))
        submissions_update(&change->submission);
    /* It may have been a singleton's turn but for the old name. */
    if (asks_for(change, "name")) {
        backlog_add_whole(WORK_REVIEW, needs_singleton_target(change->submission.id), 0);
        if (namesake)
            backlog_add_whole(WORK_REVIEW, needs_singleton_target(namesake), 0);
    }
    return asks_anything ? 0 : fail("the request names nothing to change");
}

int changes_request(struct daemon *daemon, int64_t uid, const struct parts *parts,
                    const struct strings *request)
{
    bool has_changed_any = false;
    bool breaks_promise = false;
    bool any_waits = false;

    for (size_t i = 0; i < parts->count && !any_waits; i++)
        any_waits = jobs_any_pending(parts->items[i]);
    /* The last first, so that with `front` they keep their order. */
    for (size_t i = parts->count; i-- > 0;) {
        struct change change = {daemon,
                                request,
                                parts->items[i],
                                .uid = uid,
                                .is_by_administrator = uid == geteuid(),
                                .any_waits = any_waits};

        if (!jobs_any_unfinished(change.jobs))
            continue;

        int result = apply_all(&change);

        job_free(&change.job);
        submission_free(&change.submission);
        if (result < 0)
            return -1;
        has_changed_any = true;
        breaks_promise |= change.breaks_promise;
    }
    if (breaks_promise)
        turns_break_promise(&daemon->turns);
    return has_changed_any ? 0 : fail("the job has ended");
}
