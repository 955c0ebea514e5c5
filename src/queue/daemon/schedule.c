#include "queue/daemon/schedule.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/machine.h"
#include "queue/daemon/events.h"
#include "queue/daemon/picture.h"
#include "queue/daemon/runs.h"
#include "queue/daemon/turns.h"
#include "queue/policy/placement.h"
#include "queue/policy/plan.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"

/* A queue that hands out more CPUs than the machine has binds no job. */
static void place(const struct daemon *daemon, struct amounts share, struct job *job)
{
    AUTO_STRINGS struct strings taken_gpus = outsiders_gpus(daemon);
    cpu_set_t taken_cores = daemon->outsiders.cores;

    EACH_RUN (run, daemon) {
        if (run->is_over)
            continue;

        AUTO_STRINGS struct strings gpus = gpus_of_job(daemon, &run->job);
        cpu_set_t cores = cpus_parse(run->job.suspended ? NULL : run->job.cores);

        CPU_OR(&taken_cores, &taken_cores, &cores);
        STRINGS_EACH (gpu, &gpus)
            strings_add(&taken_gpus, text_copy(gpu));
    }
    free_pointer(&job->cores);
    if (daemon->machine.has_cores)
        job->cores = placement_choose_cores(daemon->topology, &taken_cores, share.of[CPUS]);
    gpus_choose(daemon, &taken_gpus, share, job);
}

static void carry_out(struct daemon *daemon, const struct decision *decision)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(decision->id, &job))
        return;
    if (decision->action == ACTION_SET_ASIDE) {
        events_set_waiting(job.id, WAIT_TOO_LARGE, true);
        daemon->has_set_aside = true;
        return;
    }
    place(daemon, decision->share, &job);
    text_replace(&job.boot, text_copy(machine_boot_id()));
    job.passed = decision->passed;
    job.passed_until = decision->passed_until;
    events_apply(&job, EVENT_START);
    runs_add(daemon, &job)->is_new = true;
}

static void preempt(struct daemon *daemon, int64_t id)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(id, &job) || job.state != RUNNING)
        return;

    AUTO_CELL struct cell *cell = runs_open_cell(daemon, id);

    /* It has ended, and is only delivering its results. */
    if (cell && cell_is_closed(cell))
        return;
    job.preempted = clock_calendar();
    events_apply(&job, EVENT_REQUEUE);
    daemon->runs_are_stale = daemon->has_news = true;
}

static bool wants_gpus(const struct snapshot *snapshot)
{
    EACH_LINE (line, snapshot)
        for (size_t place = 0; place < line->count; place++)
            if (line->jobs[place].share.of[GPUS])
                return true;
    return false;
}

static bool gives_gpus(const struct decision *decision)
{
    return decision->action == ACTION_START && decision->share.of[GPUS];
}

/* Whether it gives one out, or ends a job for the sake of one. */
static bool counts_on_gpus(struct daemon *daemon, const struct plan *plan,
                           const struct snapshot *snapshot)
{
    bool preempts = false;
    bool awaits_gpus = false;

    for (size_t i = 0; i < plan->count; i++)
        if (gives_gpus(&plan->decisions[i]))
            return true;
    EACH_BOOKING (booking, snapshot) {
        const struct run *run = runs_find(daemon, booking->id);

        preempts |= run && run->job.state == RUNNING && booking->is_leaving;
        awaits_gpus |= !run && booking->share.of[GPUS];
    }
    return preempts && awaits_gpus;
}

/* Returns whether another plan might do more. */
static bool plan_once(struct daemon *daemon)
{
    AUTO_SNAPSHOT struct snapshot snapshot = picture_of_runs(daemon);

    if (snapshot_room(&snapshot, FIRM_HOLDERS).of[CPUS] <= 0)
        return false;
    picture_add_lines(daemon, &snapshot);
    if (wants_gpus(&snapshot)) {
        outsiders_search_if_due(daemon, TO_SCHEDULE);
        picture_renew_holders(daemon, &snapshot);
    }

    struct plan plan = plan_make(&snapshot);
    bool needs_search =
        !daemon->outsiders.are_all_known && counts_on_gpus(daemon, &plan, &snapshot);

    /* The others fit beside those that must wait for the search. */
    for (size_t i = 0; i < plan.count; i++)
        if (!needs_search || !gives_gpus(&plan.decisions[i]))
            carry_out(daemon, &plan.decisions[i]);
    if (needs_search) {
        outsiders_search_at_once(daemon);
        return false;
    }
    turns_keep(&daemon->turns, &snapshot);
    EACH_BOOKING (booking, &snapshot)
        if (booking->is_leaving)
            preempt(daemon, booking->id);
    /* A start can make a dependent job ready, and a plan has only so much room. */
    return plan.count && snapshot_room(&snapshot, FIRM_HOLDERS).of[CPUS] > 0;
}

void schedule(struct daemon *daemon)
{
    AUTO_FREE char *pause = marks_read_pause();

    if (!pause && !daemon->trouble.reason && plan_once(daemon))
        daemon->has_news = true;
}
