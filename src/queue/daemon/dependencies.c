#include "queue/daemon/dependencies.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/daemon/events.h"
#include "queue/daemon/mail.h"
#include "queue/store/alarms.h"
#include "queue/store/jobs.h"
#include "queue/store/needs.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"

#include <inttypes.h>

#define MOST_DESCRIBED 100

static int find_target(struct need *need)
{
    const struct dependency *dependency = &need->dependency;

    if (dependency->kind == SINGLETON) {
        need->target = needs_singleton_target(need->submission);
        return 0;
    }
    if (dependency->target.id < need->submission && jobs_resolve(dependency->target, &need->target))
        return 0;
    need->target = (struct id_range){0};
    if (!dependency_kind_needs_target(dependency->kind))
        return 0;

    AUTO_FREE char *name = target_format(dependency->target);

    return fail("there is no job %s to depend on", name);
}

int dependencies_add(const struct submission *submission, const struct dependencies *list)
{
    struct id_range needs = {submission->id};
    int patterns = 0;

    for (size_t i = 0; i < list->count; i++) {
        struct need need = {0, submission->id, ALL_JOBS, list->any_of, list->items[i]};

        if (find_target(&need) < 0)
            return -1;
        if (need.dependency.kind == AFTER_CORRESPONDING && submission->first_task != NO_TASK) {
            need.job = EACH_TASK;
            if (++patterns > MOST_CORRESPONDING)
                return fail("an array may have aftercorr on %d others", MOST_CORRESPONDING);
        }
        needs.last = needs_insert(&need);
    }
    needs.first = needs.last - (int64_t)list->count + 1;
    backlog_add(WORK_SETTLE, needs, 0, NULL);
    return 0;
}

static enum headway headway_of(const struct need *need)
{
    if (need->dependency.kind != SINGLETON)
        return need->target.first ? jobs_headway(need->target) : ALL_SUCCEEDED;
    if (progress_oldest_namesake(need->submission) != need->submission)
        return SOME_PENDING;
    return progress_any_namesake_runs(need->submission) ? ALL_STARTED : ALL_ENDED;
}

/* From the start of the target's last job, or from its end if it never started. */
static int64_t end_of_delay(const struct need *need)
{
    AUTO_JOB struct job job = {0};

    if (need->dependency.kind != AFTER_START || !need->dependency.delay ||
        !jobs_read(need->target.last, &job))
        return 0;
    return (job.started ? job.started : job.ended) + need->dependency.delay;
}

static enum verdict judge_need(const struct need *need)
{
    enum verdict verdict = dependency_judge(need->dependency.kind, headway_of(need));
    int64_t time = verdict == MET ? end_of_delay(need) : 0;

    if (time <= clock_calendar())
        return verdict;
    alarms_set((struct alarm){need->submission, need->id, time});
    return NOT_YET;
}

static void settle_shared(const struct need *need, enum verdict verdict)
{
    bool was_open = tally_judge(needs_tally(need->submission, ALL_JOBS)) == NOT_YET;

    needs_set_verdict(need->id, verdict);
    if (was_open && tally_judge(needs_tally(need->submission, ALL_JOBS)) != NOT_YET)
        backlog_add(WORK_JUDGE, progress_read(need->submission).jobs, 0, NULL);
}

static void settle(int64_t id)
{
    struct need need = {0};

    if (!needs_read(id, &need) || need.verdict != NOT_YET || need.job == EACH_TASK)
        return;

    enum verdict verdict = judge_need(&need);

    if (verdict == NOT_YET)
        return;
    if (need.job == ALL_JOBS) {
        settle_shared(&need, verdict);
        return;
    }
    needs_set_verdict(id, verdict);
    dependencies_judge((struct id_range){need.submission, need.job, need.job});
}

void dependencies_settle(struct id_range needs)
{
    for (int64_t id = needs.first; id <= needs.last; id++)
        settle(id);
}

/* One at a time, since each may put a whole array on the backlog. */
void dependencies_review(struct id_range target, int64_t after)
{
    AUTO_IDS struct ids needs = needs_list_on(target, after, 2);

    if (needs.count)
        settle(needs.items[0]);
    if (needs.count > 1)
        backlog_add_whole(WORK_REVIEW, target, needs.items[0]);
}

/* A task that has no counterpart waits for the whole target. */
static void add_to_task(struct need need, int64_t job, int64_t task)
{
    struct id_range counterpart = {0};

    need.job = job;
    if (need.target.first &&
        jobs_resolve((struct target){need.dependency.target.id, task}, &counterpart))
        need.target = counterpart;
    need.verdict = judge_need(&need);
    needs_insert(&need);
}

void dependencies_add_to_tasks(const struct piece *piece)
{
    const struct id_range jobs = piece->range;
    AUTO_IDS struct ids patterns =
        needs_list_unmet(jobs.submission, EACH_TASK, EACH_TASK, MOST_CORRESPONDING);

    for (size_t i = 0; i < patterns.count; i++) {
        struct need pattern = {0};

        needs_read(patterns.items[i], &pattern);
        for (size_t place = 0; place < piece->tasks.count; place++)
            add_to_task(pattern, jobs.first + (int64_t)place, piece->tasks.indexes[place]);
    }
    if (patterns.count)
        dependencies_judge(jobs);
}

static void doom(struct job *job)
{
    if (job->mail)
        mail_tell(job, MAIL_INVALID_DEPEND);
    events_change_waiting(job, WAIT_DEPENDENCY, WAIT_DOOMED);
    if (job->state != PENDING || !submissions_cancel_if_doomed(job->submission))
        return;
    text_replace(&job->note, text_copy("a job that it depends on did not end as it must"));
    events_apply(job, EVENT_CANCEL);
}

/* Also those that have ended, since they may be requeued. */
void dependencies_judge(struct id_range jobs)
{
    const struct tally shared = needs_tally(jobs.submission, ALL_JOBS);
    bool have_their_own = needs_tally(jobs.submission, EACH_TASK).has[NOT_YET];

    for (int64_t id = jobs.first; id <= jobs.last; id++) {
        AUTO_JOB struct job job = {0};

        if (!jobs_read(id, &job) || !(job.wait_reasons & WAIT_DEPENDENCY))
            continue;

        enum verdict verdict = tally_judge(
            have_their_own ? tally_join(shared, needs_tally(jobs.submission, id)) : shared);

        if (verdict == MET)
            events_change_waiting(&job, WAIT_DEPENDENCY, 0);
        else if (verdict == NEVER_MET)
            doom(&job);
    }
}

static char *describe_need(const struct need *need)
{
    const struct dependency *dependency = &need->dependency;
    const char *kind = dependency_kind_name(dependency->kind);
    const char *remark = need->verdict == NOT_YET ? "unfulfilled" : "failed";
    AUTO_FREE char *target = target_format(dependency->target);
    AUTO_JOB struct job first = {0};

    if (dependency->kind == SINGLETON)
        return text_format("%s(%s)", kind, remark);
    if (dependency->target.task == NO_TASK && jobs_read(dependency->target.id, &first) &&
        first.task != NO_TASK && first.id == first.submission)
        text_replace(&target, text_format("%s_*", target));
    if (dependency->delay)
        text_replace(&target, text_format("%s+%" PRId64, target, dependency->delay / MINUTE));
    return text_format("%s:%s(%s)", kind, target, remark);
}

char *dependencies_describe(const struct job *job)
{
    if (!(job->wait_reasons & (WAIT_DEPENDENCY | WAIT_DOOMED)))
        return NULL;

    AUTO_IDS struct ids open = needs_list_unmet(job->submission, ALL_JOBS, job->id, MOST_DESCRIBED);
    AUTO_STRINGS struct strings parts = {0};
    struct need need = {0};

    for (size_t i = 0; i < open.count; i++)
        if (needs_read(open.items[i], &need))
            strings_add(&parts, describe_need(&need));
    return parts.count ? strings_join(&parts, need.any_of ? "?" : ",") : NULL;
}
