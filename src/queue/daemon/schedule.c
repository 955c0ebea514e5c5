#include "queue/daemon/schedule.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/machine.h"
#include "queue/daemon/events.h"
#include "queue/daemon/runs.h"
#include "queue/policy/placement.h"
#include "queue/policy/plan.h"
#include "queue/policy/span.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"

#include <string.h>

/* 0 for a user who has had none. */
static size_t last_turn(const struct ids *turns, int64_t uid)
{
    size_t turn = turns->count;

    while (turn && turns->items[turn - 1] != uid)
        turn--;
    return turn;
}

static void note_turn(struct ids *turns, int64_t uid)
{
    size_t turn = last_turn(turns, uid);

    if (!turn) {
        ids_add(turns, uid);
        return;
    }
    memmove(&turns->items[turn - 1], &turns->items[turn], (turns->count - turn) * sizeof uid);
    turns->items[turns->count - 1] = uid;
}

/* Without the jobs that wait. */
static struct snapshot snapshot_of_runs(const struct daemon *daemon)
{
    struct snapshot snapshot = {clock_calendar(), daemon->machine.capacity, daemon->outside};

    EACH_RUN (run, daemon)
        if (!run->is_over)
            snapshot_add_booking(&snapshot,
                                 (struct booking){run->id, run->uid, run->share, run->end});
    return snapshot;
}

struct amounts schedule_free_amounts(const struct daemon *daemon)
{
    AUTO_SNAPSHOT struct snapshot snapshot = snapshot_of_runs(daemon);

    return snapshot_room(&snapshot);
}

static struct candidate candidate_of(const struct job *job)
{
    return (struct candidate){job->id, job->uid, job->share, span_before_start(job->span)};
}

static bool join_line(const struct job *job, void *context)
{
    struct line *line = context;

    line->jobs[line->count++] = candidate_of(job);
    return line->count < LINE_LENGTH;
}

static void add_candidates(const struct daemon *daemon, struct snapshot *snapshot)
{
    AUTO_IDS struct ids uids = jobs_list_ready_users();
    AUTO_JOB struct job reserved = {0};

    for (size_t i = 0; i < uids.count; i++) {
        int64_t uid = uids.items[i];
        int64_t turn = (int64_t)last_turn(&daemon->turns, uid);

        jobs_visit_ready(uid, join_line, snapshot_add_line(snapshot, uid, turn));
    }
    if (jobs_read(daemon->reserved, &reserved) && job_is_ready(&reserved))
        snapshot->reserved = candidate_of(&reserved);
}

/* A queue that hands out more CPUs than the machine has binds no job. */
static void place(const struct daemon *daemon, struct job *job)
{
    AUTO_STRINGS struct strings taken_gpus = {0};
    cpu_set_t taken_cores = daemon->outside_cores;

    EACH_RUN (run, daemon) {
        if (run->is_over)
            continue;

        AUTO_STRINGS struct strings gpus = strings_split(run->devices ? run->devices : "", ",");
        cpu_set_t cores = cpus_parse(run->cores);

        CPU_OR(&taken_cores, &taken_cores, &cores);
        STRINGS_EACH (gpu, &gpus)
            strings_add(&taken_gpus, text_copy(gpu));
    }
    free_pointer(&job->cores);
    if (daemon->machine.has_cores)
        job->cores = placement_choose_cores(daemon->topology, &taken_cores, job->share.of[CPUS]);
    text_replace(&job->devices, placement_choose_gpus(daemon->machine.capacity.of[GPUS],
                                                      &taken_gpus, job->share.of[GPUS]));
}

static void carry_out(struct daemon *daemon, const struct decision *decision)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(decision->id, &job))
        return;
    if (decision->is_turn)
        note_turn(&daemon->turns, job.uid);
    if (decision->action == ACTION_SET_ASIDE) {
        events_set_waiting(job.id, WAIT_TOO_LARGE, true);
        daemon->has_set_aside = true;
        return;
    }
    place(daemon, &job);
    text_replace(&job.boot, text_copy(machine_boot_id()));
    events_apply(&job, EVENT_START);
    runs_add(daemon, &job)->is_new = true;
}

/* Returns how many decisions there were. */
static size_t plan_once(struct daemon *daemon)
{
    AUTO_SNAPSHOT struct snapshot snapshot = snapshot_of_runs(daemon);

    if (snapshot_room(&snapshot).of[CPUS] <= 0)
        return 0;
    add_candidates(daemon, &snapshot);

    struct plan plan = plan_make(&snapshot);

    daemon->reserved = snapshot.reserved.id;
    for (size_t i = 0; i < plan.count; i++)
        carry_out(daemon, &plan.decisions[i]);
    return plan.count;
}

void schedule(struct daemon *daemon)
{
    AUTO_FREE char *pause = marks_read_pause();

    /* A start can make a dependent job ready, and a plan has only so much room. */
    if (!pause && !daemon->trouble.reason && plan_once(daemon) &&
        schedule_free_amounts(daemon).of[CPUS] > 0)
        daemon->has_news = true;
}
