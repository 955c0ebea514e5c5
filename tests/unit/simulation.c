#include "simulation.h"

#include "base/clock.h"

#include "support.h"

#include <sys/param.h>

#define WAITING_PER_USER 6

bool simulation_is_running(const struct simulation *simulation, const struct simulated_job *job)
{
    return job->has_started && job->start + job->duration > simulation->now;
}

static void submit_more(struct simulation *simulation, int64_t uid)
{
    int waiting = 0;

    EACH_JOB (job, simulation)
        waiting += job->candidate.uid == uid && !job->has_started;
    for (; waiting < WAITING_PER_USER; waiting++) {
        struct simulated_job job = simulation->invent(simulation, uid);

        job.candidate.id = ++simulation->last_id;
        job.candidate.uid = uid;
        simulation->jobs[job.candidate.id] = job;
    }
}

static struct snapshot take_snapshot(const struct simulation *simulation)
{
    struct snapshot snapshot = {simulation->now, simulation->capacity};

    for (size_t uid = 0; uid < simulation->user_count; uid++)
        snapshot_add_line(&snapshot, (int64_t)uid, simulation->last_turns[uid]);
    EACH_JOB (job, simulation) {
        const struct candidate *candidate = &job->candidate;
        struct line *line = &snapshot.lines[candidate->uid];

        if (!job->has_started)
            line->jobs[line->count++] = *candidate;
        else if (simulation_is_running(simulation, job))
            snapshot_add_booking(&snapshot,
                                 (struct booking){candidate->id, candidate->uid, candidate->share,
                                                  latest_end(job->start, candidate->span)});
    }
    snapshot.reserved = simulation->jobs[simulation->reserved].candidate;
    return snapshot;
}

static size_t plan_once(struct simulation *simulation)
{
    AUTO_SNAPSHOT struct snapshot snapshot = take_snapshot(simulation);
    struct plan plan = plan_make(&snapshot);

    for (size_t i = 0; i < plan.count; i++) {
        struct simulated_job *job = &simulation->jobs[plan.decisions[i].id];

        assert_int_equal(plan.decisions[i].action, ACTION_START);
        assert_false(job->has_started);
        job->has_started = true;
        job->start = simulation->now;
    }
    for (size_t i = 0; i < snapshot.line_count; i++)
        simulation->last_turns[snapshot.lines[i].uid] = snapshot.lines[i].last_turn;
    simulation->reserved = snapshot.reserved.id;
    return plan.count;
}

bool simulation_step(struct simulation *simulation)
{
    int64_t next = NEVER;

    if (simulation->last_id + (int64_t)MOST_USERS * WAITING_PER_USER >= MOST_SIMULATED_JOBS)
        return false;
    EACH_JOB (job, simulation)
        if (simulation_is_running(simulation, job))
            next = MIN(next, job->start + job->duration);
    check(next != NEVER || !simulation->last_id, "the machine is idle, and jobs wait");
    if (next != NEVER)
        simulation->now = next;
    for (size_t uid = 0; uid < simulation->user_count; uid++)
        submit_more(simulation, (int64_t)uid);
    while (plan_once(simulation))
        continue;
    return true;
}
