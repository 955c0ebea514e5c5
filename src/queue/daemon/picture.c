#include "queue/daemon/picture.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/policy/fair_share.h"
#include "queue/policy/limits.h"
#include "queue/policy/order.h"
#include "queue/policy/plan.h"
#include "queue/policy/span.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/progress.h"
#include "queue/store/usage.h"

#include <sys/param.h>

/* For one line, in one round. */
#define MOST_JOBS_READ 1000

struct candidate picture_of_job(const struct daemon *daemon, const struct job *job)
{
    return (struct candidate){
        .id = job->id,
        .uid = job->uid,
        .share = job->share,
        .span = span_before_start(job->span),
        .nice = job->nice,
        .gpu_types = gpu_types_matching(&daemon->machine.gpu_types, job->gpu_type),
        .is_preemptible = job->is_preemptible,
        .keeps_others_out = job->keeps_others_out,
        .time_limit = job->time_limit,
    };
}

/* A GPU that counts as an outsider's is not the job's too. */
static struct amounts share_of(const struct daemon *daemon, const struct job *job,
                               const struct strings *outside)
{
    AUTO_STRINGS struct strings gpus = gpus_of_job(daemon, job);
    AUTO_STRINGS struct strings own = {0};
    struct amounts share = job_holding(job);

    STRINGS_EACH (gpu, &gpus)
        if (job->is_preemptible && strings_contain(outside, gpu))
            share.of[GPUS]--;
        else
            strings_add(&own, text_copy(gpu));
    gpus_count_types(daemon, &own, &share);
    return share;
}

static struct booking booking_of(const struct job *job, struct amounts share, int64_t now)
{
    struct booking booking = {
        .id = job->id,
        .uid = job->uid,
        .share = share,
        .end = latest_end(job->started + job_time_suspended(job, now), job->span),
        .start = job->started,
        .is_preemptible = job->is_preemptible,
        .is_leaving = job->is_preemptible && job->state != RUNNING,
        .keeps_others_out = job->keeps_others_out,
    };

    if (job->suspended)
        booking.end = NEVER;
    else if (job->time_limit)
        booking.time_up = job->started + job->suspended_for + job->time_limit;
    return booking;
}

void picture_renew_holders(const struct daemon *daemon, struct snapshot *snapshot)
{
    AUTO_STRINGS struct strings outside = outsiders_gpus(daemon);

    snapshot->outside =
        (struct amounts){{CPU_COUNT(&daemon->outsiders.cores), [GPUS] = (int64_t)outside.count}};
    gpus_count_types(daemon, &outside, &snapshot->outside);
    snapshot->suspended = (struct amounts){0};
    free_pointer(&snapshot->bookings);
    snapshot->booking_count = 0;
    EACH_RUN (run, daemon) {
        const struct job *job = &run->job;

        if (run->is_over)
            continue;

        const struct booking booking =
            booking_of(job, share_of(daemon, job, &outside), snapshot->now);

        snapshot_add_booking(snapshot, booking);
        if (job->suspended && !job->is_preemptible)
            amounts_add(&snapshot->suspended, booking.share);
    }
}

struct snapshot picture_of_runs(const struct daemon *daemon)
{
    AUTO_JOB struct job reserved = {0};
    struct snapshot snapshot = {
        .now = clock_calendar(),
        .capacity = daemon->machine.capacity,
        .limits = limits_of_config(daemon->config),
        .preemption_grace = daemon->config->preemption_grace,
        .is_promised = daemon->turns.is_promised,
        .blocked_since = daemon->turns.blocked_since,
    };

    snapshot.downtime = marks_read_downtime(snapshot.now, NULL);
    /* Jobs that were admitted while the fence held are set aside. */
    if (daemon->machine.unfenced && !daemon->config->unenforced_gpus)
        snapshot.capacity.of[GPUS] = 0;
    picture_renew_holders(daemon, &snapshot);
    if (daemon->turns.reserved && jobs_read(daemon->turns.reserved, &reserved) &&
        job_is_ready(&reserved) && !reserved.is_preemptible)
        snapshot.reserved = picture_of_job(daemon, &reserved);
    return snapshot;
}

/* A line has as many jobs as a plan can start, just as they come. Behind those it has only jobs
 * that are eligible, and one task of each array, so that a long sweep hides no job of another kind.
 */
struct filling {
    const struct daemon *daemon;
    const struct snapshot *snapshot;
    struct line *line;
    struct user_limits left;
    struct place_in_line after;
    int64_t array_to_skip;
    int read;
};

static bool join_line(const struct job *job, void *context)
{
    struct filling *filling = context;
    struct line *line = filling->line;
    const struct candidate candidate = picture_of_job(filling->daemon, job);
    bool is_eligible = order_is_eligible(&filling->left, filling->snapshot, &candidate);

    if (line->count < PLAN_LENGTH) {
        line->jobs[line->count++] = candidate;
        line->before_cut++;
        return true;
    }
    line->is_cut = true;
    if (is_eligible)
        line->jobs[line->count++] = candidate;
    if (line->count == LINE_LENGTH || ++filling->read == MOST_JOBS_READ)
        return false;
    if (job->task == NO_TASK)
        return true;
    filling->array_to_skip = job->submission;
    filling->after.front = job->front;
    filling->after.nice = job->nice;
    return false;
}

static void fill_line(const struct daemon *daemon, const struct snapshot *snapshot,
                      struct line *line)
{
    struct filling filling = {daemon, snapshot, line, limits_left(snapshot, line->uid),
                              .after = {line->uid, line->is_preemptible, INT64_MIN}};

    for (;;) {
        jobs_visit_ready(filling.after, join_line, &filling);
        if (!filling.array_to_skip)
            return;
        filling.after.id = progress_read(TAKE_AND_LEAVE(filling.array_to_skip, 0)).jobs.last;
    }
}

void picture_past_use(const struct daemon *daemon, int64_t uid, double parts[SUPPLY_KINDS])
{
    fair_share_parts(usage_read_past(uid), daemon->machine.capacity, clock_calendar(),
                     daemon->config->half_life, parts);
}

static void add_line(const struct daemon *daemon, struct snapshot *snapshot, int64_t uid,
                     bool is_preemptible)
{
    struct line *line = snapshot_add_line(snapshot, uid, 0);

    line->is_preemptible = is_preemptible;
    fill_line(daemon, snapshot, line);
    if (!line->count) {
        snapshot->line_count--;
        return;
    }
    picture_past_use(daemon, uid, line->past);
    for (size_t i = 0; i < daemon->turns.count; i++) {
        const struct standing *standing = &daemon->turns.standings[i];

        if (standing->uid == uid && standing->is_preemptible == is_preemptible) {
            line->last_turn = standing->last_turn;
            line->waiting_since = standing->waiting_since;
        }
    }
}

void picture_add_lines(const struct daemon *daemon, struct snapshot *snapshot)
{
    AUTO_IDS struct ids uids = jobs_list_ready_users();

    for (size_t i = 0; i < daemon->turns.count; i++)
        snapshot->latest_turn = MAX(snapshot->latest_turn, daemon->turns.standings[i].last_turn);
    for (size_t i = 0; i < uids.count; i++) {
        add_line(daemon, snapshot, uids.items[i], false);
        add_line(daemon, snapshot, uids.items[i], true);
    }
}
