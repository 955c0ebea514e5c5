#include "queue/policy/plan.h"

#include "base/memory.h"
#include "queue/policy/backfill.h"
#include "queue/policy/limits.h"
#include "queue/policy/order.h"
#include "queue/policy/placement.h"
#include "queue/policy/preemption.h"

#include <string.h>

#define PATIENCE_WITH_OUTSIDERS (15 * MINUTE)

struct planning {
    struct plan plan;
    struct snapshot *snapshot;
    size_t *order; /* for order_lines */
};

enum prospect {
    MUST_WAIT,
    STARTS,
    STARTS_AFTER_PREEMPTION,
};

/* With no CPU to be had, the choice is better made when there is one. */
static bool can_go_on(const struct planning *planning)
{
    return planning->plan.count < PLAN_LENGTH &&
           snapshot_room(planning->snapshot, FIRM_HOLDERS).of[CPUS] > 0;
}

static void leave_line(struct snapshot *snapshot, const struct candidate *job)
{
    EACH_LINE (line, snapshot) {
        for (size_t place = 0; line->uid == job->uid && place < line->count; place++) {
            if (line->jobs[place].id != job->id)
                continue;
            if (order_first_of(snapshot, line) == &line->jobs[place])
                order_note_turn(snapshot, line);
            line->before_cut -= place < line->before_cut;
            line->count--;
            memmove(&line->jobs[place], &line->jobs[place + 1],
                    (line->count - place) * sizeof *job);
            return;
        }
    }
}

static bool fits(const struct snapshot *snapshot, const struct candidate *job, enum holders holders,
                 struct amounts bound, struct amounts *share)
{
    struct amounts room = snapshot_room_for(snapshot, job, holders, AT_PRESENT);

    return placement_fit(job, amounts_least(room, bound), share);
}

/* Without a window, there is no job to keep clear of. */
static struct amounts bound_for(const struct snapshot *snapshot, const struct window *window,
                                const struct candidate *job, int64_t start)
{
    return window ? backfill_bound(window, snapshot, job, latest_end(start, job->span))
                  : snapshot->capacity;
}

static void book(struct snapshot *snapshot, struct window *window, const struct candidate *job,
                 struct amounts share, int64_t start)
{
    const struct booking booking = {job->id,
                                    job->uid,
                                    share,
                                    latest_end(start, job->span),
                                    start,
                                    .is_preemptible = job->is_preemptible,
                                    .keeps_others_out = job->keeps_others_out,
                                    .time_up = job->time_limit ? start + job->time_limit : 0};

    leave_line(snapshot, job);
    snapshot_add_booking(snapshot, booking);
    if (window)
        backfill_note(window, &booking);
}

static struct decision decide_start(const struct snapshot *snapshot, const struct window *window,
                                    const struct candidate *job, struct amounts share)
{
    if (window && latest_end(snapshot->now, job->span) <= window->end)
        return (struct decision){job->id, ACTION_START, share, snapshot->reserved.id, window->end};
    return (struct decision){job->id, ACTION_START, share};
}

/* Unless the job must wait, it is booked and leaves its line. */
static enum prospect try_job(struct planning *planning, struct window *window, struct candidate job)
{
    struct snapshot *snapshot = planning->snapshot;
    int64_t later = snapshot->now + snapshot->preemption_grace;
    struct amounts bound = bound_for(snapshot, window, &job, snapshot->now);
    struct amounts share;

    if (fits(snapshot, &job, ALL_HOLDERS, bound, &share)) {
        planning->plan.decisions[planning->plan.count++] =
            decide_start(snapshot, window, &job, share);
        book(snapshot, window, &job, share, snapshot->now);
        return STARTS;
    }
    bound = bound_for(snapshot, window, &job, later);
    if (job.is_preemptible || !fits(snapshot, &job, FIRM_HOLDERS, bound, NULL))
        return MUST_WAIT;
    book(snapshot, window, &job, preemption_make_way(snapshot, &job, bound), later);
    return STARTS_AFTER_PREEMPTION;
}

static void backfill_from(struct planning *planning, struct window *window, const struct line *line)
{
    struct snapshot *snapshot = planning->snapshot;
    struct user_limits left = limits_left(snapshot, line->uid);

    if (window && snapshot->reserved.uid == line->uid)
        limits_take(&left, snapshot->reserved.share);
    for (size_t place = 0; place < line->count && can_go_on(planning);) {
        const struct candidate job = line->jobs[place];

        if (job.id == snapshot->reserved.id || !order_is_eligible(&left, snapshot, &job)) {
            place++;
        } else if (try_job(planning, window, job) != MUST_WAIT) {
            limits_take(&left, job.share);
        } else {
            snapshot->is_promised |= fits(snapshot, &job, FIRM_HOLDERS, snapshot->capacity, NULL);
            place++;
        }
    }
}

static void backfill(struct planning *planning, struct window *window)
{
    size_t count = order_lines(planning->snapshot, FOR_BACKFILL, planning->order);

    for (size_t i = 0; i < count; i++)
        backfill_from(planning, window, &planning->snapshot->lines[planning->order[i]]);
}

static void drop_reservation(struct snapshot *snapshot)
{
    snapshot->reserved.id = 0;
    snapshot->is_promised = false;
    snapshot->blocked_since = 0;
}

/* Returns whether any job can have a turn. */
static bool reserve_next(struct planning *planning)
{
    struct snapshot *snapshot = planning->snapshot;

    if (!snapshot->reserved.id && order_lines(snapshot, FOR_A_TURN, planning->order))
        snapshot->reserved = *order_first_of(snapshot, &snapshot->lines[planning->order[0]]);
    return snapshot->reserved.id;
}

/* Returns whether the reserved job is dealt with, so that it is the next one's turn. */
static bool take_turn(struct planning *planning)
{
    struct snapshot *snapshot = planning->snapshot;
    const struct candidate job = snapshot->reserved;

    if (!placement_fit(&job, snapshot->capacity, NULL)) {
        planning->plan.decisions[planning->plan.count++] =
            (struct decision){job.id, ACTION_SET_ASIDE};
        leave_line(snapshot, &job);
        return true;
    }

    enum prospect prospect = try_job(planning, NULL, job);

    if (prospect == STARTS_AFTER_PREEMPTION) {
        snapshot->is_promised = true;
        backfill(planning, NULL);
    } else if (prospect == MUST_WAIT) {
        struct window window = backfill_window(snapshot);

        backfill(planning, &window);
    }
    return prospect == STARTS;
}

/* Returns whether one has started. */
static bool start_one_preemptible(struct planning *planning)
{
    const struct snapshot *snapshot = planning->snapshot;
    size_t count = order_lines(snapshot, FOR_THE_REST, planning->order);

    for (size_t i = 0; i < count; i++) {
        const struct line *line = &snapshot->lines[planning->order[i]];
        struct user_limits none = {0};

        for (size_t place = 0; place < line->count; place++)
            if (order_is_eligible(&none, snapshot, &line->jobs[place]) &&
                try_job(planning, NULL, line->jobs[place]) == STARTS)
                return true;
    }
    return false;
}

/* A login of a moment, or a short suspension, must not let a job of days pass the promised one. */
static bool promise_holds(struct snapshot *snapshot)
{
    const struct candidate *job = &snapshot->reserved;
    struct user_limits left = limits_left(snapshot, job->uid);
    bool is_promised = job->id && snapshot->is_promised && order_is_allowed(&left, snapshot, job);

    if (!is_promised || !order_waits_for_outsiders(snapshot, job))
        snapshot->blocked_since = 0;
    else if (!snapshot->blocked_since)
        snapshot->blocked_since = snapshot->now;
    return is_promised && (!snapshot->blocked_since ||
                           snapshot->now < snapshot->blocked_since + PATIENCE_WITH_OUTSIDERS);
}

struct plan plan_make(struct snapshot *snapshot)
{
    AUTO_FREE size_t *order = memory_zeroed((snapshot->line_count + 1) * sizeof *order);
    struct planning planning = {.snapshot = snapshot, .order = order};

    if (!promise_holds(snapshot))
        drop_reservation(snapshot);
    while (can_go_on(&planning) && reserve_next(&planning) && take_turn(&planning))
        drop_reservation(snapshot);
    while (can_go_on(&planning) && start_one_preemptible(&planning))
        continue;
    order_note_waiting(snapshot);
    return planning.plan;
}
