#include "simulation.h"

#include "base/clock.h"
#include "queue/policy/fair_share.h"
#include "queue/policy/placement.h"

#include "support.h"

#include <stdlib.h>

#include <sys/param.h>

#define WAITING_PER_USER 6
#define HALF_LIFE (7 * DAY)
#define GRACE (30 * SECOND)

/* Those that have been submitted, from the first that is not over. */
#define EACH_PRESENT(each, simulation)                                                             \
    for (struct simulated_job * (each) =                                                           \
             (simulation)->jobs + MAX((simulation)->first_unfinished, 1);                          \
         (each) <= (simulation)->jobs + (simulation)->last_id &&                                   \
         (each)->submitted <= (simulation)->now;                                                   \
         (each)++)

bool simulation_is_running(const struct simulation *simulation, const struct simulated_job *job)
{
    return job->has_started && job->end > simulation->now;
}

void simulation_add(struct simulation *simulation, int64_t uid, struct simulated_job job)
{
    assert_true(simulation->last_id + 1 < MOST_SIMULATED_JOBS);
    job.candidate.id = ++simulation->last_id;
    job.candidate.uid = uid;
    simulation->jobs[job.candidate.id] = job;
}

static void submit_more(struct simulation *simulation, int64_t uid)
{
    int waiting = 0;

    EACH_PRESENT (job, simulation)
        waiting += job->candidate.uid == uid && !job->has_started;
    for (; waiting < WAITING_PER_USER; waiting++) {
        struct simulated_job job = simulation->invent(simulation, uid);

        job.submitted = simulation->now;
        simulation_add(simulation, uid, job);
    }
}

static struct booking booking_of(const struct simulated_job *job)
{
    const struct candidate *candidate = &job->candidate;

    return (struct booking){candidate->id,
                            candidate->uid,
                            job->share,
                            latest_end(job->start, candidate->span),
                            job->start,
                            .is_preemptible = candidate->is_preemptible,
                            .is_leaving = job->is_leaving,
                            .keeps_others_out = candidate->keeps_others_out};
}

/* A user's lines are at twice their uid, and one after that. */
static struct snapshot take_snapshot(struct simulation *simulation)
{
    struct snapshot snapshot = {simulation->now, simulation->capacity, .limits = simulation->limits,
                                .downtime = simulation->downtime, .preemption_grace = GRACE};

    for (size_t place = 0; place < 2 * simulation->user_count; place++) {
        const struct simulated_user *user = &simulation->users[place / 2];
        struct line *line =
            snapshot_add_line(&snapshot, (int64_t)place / 2, user->last_turns[place % 2]);

        line->is_preemptible = place % 2;
        line->waiting_since = user->waiting_since[place % 2];
        fair_share_parts(user->past, simulation->capacity, simulation->now, HALF_LIFE, line->past);
    }
    if (!snapshot.lines)
        abort();
    EACH_PRESENT (job, simulation) {
        struct line *line = &snapshot.lines[2 * job->candidate.uid + job->candidate.is_preemptible];

        if (!job->has_started && line->count < LINE_LENGTH)
            line->jobs[line->count++] = job->candidate;
        else if (simulation_is_running(simulation, job))
            snapshot_add_booking(&snapshot, booking_of(job));
    }
    snapshot.reserved = simulation->jobs[simulation->reserved].candidate;
    snapshot.is_promised = simulation->reserved;
    return snapshot;
}

static void start(const struct simulation *simulation, struct simulated_job *job,
                  struct amounts share)
{
    assert_false(job->has_started);
    job->has_started = true;
    job->share = share;
    job->start = simulation->now;
    job->end = job->start + job->duration;
}

static void tell_to_leave(const struct simulation *simulation, struct simulated_job *job)
{
    assert_true(job->candidate.is_preemptible);
    job->is_leaving = true;
    job->end = MIN(job->end, simulation->now + GRACE);
}

static size_t plan_once(struct simulation *simulation)
{
    AUTO_SNAPSHOT struct snapshot snapshot = take_snapshot(simulation);
    struct plan plan = plan_make(&snapshot);

    for (size_t i = 0; i < plan.count; i++) {
        assert_int_equal(plan.decisions[i].action, ACTION_START);
        start(simulation, &simulation->jobs[plan.decisions[i].id], plan.decisions[i].share);
    }
    EACH_BOOKING (booking, &snapshot)
        if (booking->is_leaving)
            tell_to_leave(simulation, &simulation->jobs[booking->id]);
    EACH_LINE (line, &snapshot) {
        simulation->users[line->uid].last_turns[line->is_preemptible] = line->last_turn;
        simulation->users[line->uid].waiting_since[line->is_preemptible] = line->waiting_since;
    }
    simulation->reserved = snapshot.is_promised ? snapshot.reserved.id : 0;
    return plan.count;
}

static void serve_in_order(struct simulation *simulation)
{
    struct amounts room = simulation->capacity;
    struct amounts share;

    EACH_PRESENT (job, simulation) {
        if (!job->has_started && !placement_fit(&job->candidate, room, &share))
            return;
        if (!job->has_started)
            start(simulation, job, share);
        if (simulation_is_running(simulation, job))
            amounts_take(&room, job->share);
    }
}

static int64_t next_event(struct simulation *simulation)
{
    int64_t next = simulation->downtime.end > simulation->now ? simulation->downtime.end : NEVER;
    const struct simulated_job *unsubmitted =
        simulation->jobs + MAX(simulation->first_unfinished, 1);

    EACH_PRESENT (job, simulation) {
        if (simulation_is_running(simulation, job))
            next = MIN(next, job->end);
        unsubmitted = job + 1;
    }
    if (unsubmitted <= simulation->jobs + simulation->last_id)
        next = MIN(next, unsubmitted->submitted);
    return next;
}

static void pass_time(struct simulation *simulation, int64_t until)
{
    bool all_are_over = true;

    EACH_PRESENT (job, simulation) {
        if (simulation_is_running(simulation, job) && !job->candidate.is_preemptible)
            fair_share_add(&simulation->users[job->candidate.uid].past, job->share, simulation->now,
                           until, HALF_LIFE);
        if (job->is_leaving && job->end <= until) {
            job->has_started = job->is_leaving = false;
            job->preemptions++;
        }
        all_are_over &= job->has_started && job->end <= until;
        if (all_are_over)
            simulation->first_unfinished = job->candidate.id;
    }
    simulation->now = until;
}

bool simulation_step(struct simulation *simulation)
{
    int64_t next = simulation->last_id ? next_event(simulation) : SECOND;

    check(next != NEVER || !simulation->invent, "the machine is idle, and jobs wait");
    if (next == NEVER || (simulation->invent && simulation->last_id >= ENOUGH_JOBS))
        return false;
    pass_time(simulation, next);
    for (size_t uid = 0; simulation->invent && uid < simulation->user_count; uid++)
        submit_more(simulation, (int64_t)uid);
    if (simulation->is_first_come_first_served)
        serve_in_order(simulation);
    else
        while (plan_once(simulation))
            continue;
    return true;
}
