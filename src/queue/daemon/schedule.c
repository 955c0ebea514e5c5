#include "queue/daemon/schedule.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/machine.h"
#include "queue/daemon/database.h"
#include "queue/daemon/jobs.h"
#include "queue/daemon/placement.h"

#include <stdlib.h>

#define READY "state = 'PENDING' AND blocks = 0"
/* Of each user, so that a pass takes no longer when the queue is long. */
#define BACKFILL_DEPTH 100
/* How long a job may be that passes one which waits for jobs with no time limit. */
#define LONGEST_GAMBLE HOUR
/* So that clients are not kept waiting. */
#define MOST_STARTS 64

/* When each user last started a job, as a count of starts. It only breaks ties. */
static int64_t last_turns[251];
static int64_t turn;

static void take(struct amounts *from, struct amounts share, int64_t times)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        from->of[kind] -= times * share.of[kind];
}

static bool fits(struct amounts share, struct amounts room)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        if (share.of[kind] && share.of[kind] > room.of[kind])
            return false;
    return true;
}

/* What is free at a time, if every job takes as long as it may. */
static struct amounts free_at(const struct daemon *daemon, int64_t time)
{
    struct amounts room = daemon->capacity;

    take(&room, daemon->outside, 1);
    EACH_RUN (run, daemon)
        if (!run->is_over && run->end > time)
            take(&room, run->share, 1);
    return room;
}

struct amounts schedule_free_amounts(const struct daemon *daemon)
{
    return free_at(daemon, 0);
}

/* Its id is 0 unless that job is ready. */
static struct run read_candidate(int64_t id)
{
    EACH_ROW(row, "SELECT uid, cpus, memory, gpus, scratch, span FROM jobs WHERE id = ? AND " READY,
             NUMBER(id))
    return (struct run){
        id,
        row_number(row, 0),
        {{row_number(row, 1), row_number(row, 2), row_number(row, 3), row_number(row, 4)}},
        row_number(row, 5) ? clock_calendar() + row_number(row, 5) : NEVER,
        .warn_at = NEVER,
        .is_new = true};
    return (struct run){0};
}

static void start(struct daemon *daemon, struct run run)
{
    placement_choose(daemon, &run);
    SQL("UPDATE jobs SET state = 'RUNNING', started = ?, boot = ?, cores = ?, devices = ? WHERE id "
        "= ?",
        NUMBER(clock_calendar()), TEXT(machine_boot_id()), TEXT(run.cores), TEXT(run.devices),
        NUMBER(run.id));
    jobs_tell_dependents(run.id);
    daemon->runs = memory_grow(daemon->runs, daemon->run_count, sizeof run);
    daemon->runs[daemon->run_count++] = run;
    last_turns[(size_t)run.uid % LENGTH(last_turns)] = ++turn;
}

static int compare_users(const void *left, const void *right, void *context)
{
    const struct daemon *daemon = context;
    const int64_t uids[] = {*(const int64_t *)left, *(const int64_t *)right};
    int64_t lead = 0;

    EACH_RUN (run, daemon)
        if (!run->is_over)
            lead += run->share.of[CPUS] * ((run->uid == uids[0]) - (run->uid == uids[1]));
    if (!lead)
        lead = last_turns[(size_t)uids[0] % LENGTH(last_turns)] -
               last_turns[(size_t)uids[1] % LENGTH(last_turns)];
    return (lead > 0) - (lead < 0);
}

/* Those with a job that is ready, the most deserving first. */
static struct ids list_users(struct daemon *daemon)
{
    struct ids users = {0};

    for (int64_t above = 0;
         (above = SQL("SELECT uid + 1 FROM jobs WHERE " READY " AND uid >= ? ORDER BY uid LIMIT 1",
                      NUMBER(above)));)
        ids_add(&users, above - 1);
    if (users.count > 1)
        qsort_r(users.items, users.count, sizeof *users.items, compare_users, daemon);
    return users;
}

static struct ids oldest_jobs(int64_t uid, int64_t count)
{
    struct ids jobs = {0};

    EACH_ROW(row, "SELECT id FROM jobs WHERE " READY " AND uid = ? ORDER BY id LIMIT ?",
             NUMBER(uid), NUMBER(count))
    ids_add(&jobs, row_number(row, 0));
    return jobs;
}

static struct run next_in_line(struct daemon *daemon)
{
    struct run reserved = read_candidate(daemon->reserved);

    if (reserved.id)
        return reserved;

    AUTO_IDS struct ids users = list_users(daemon);
    AUTO_IDS struct ids jobs = users.count ? oldest_jobs(users.items[0], 1) : (struct ids){0};

    return read_candidate(jobs.count ? jobs.items[0] : 0);
}

/* The earliest time at which it is sure to fit. NEVER stands for when the jobs with no limit end.
 */
static int64_t sure_start(const struct daemon *daemon, struct amounts share)
{
    int64_t earliest = NEVER;

    EACH_RUN (run, daemon)
        if (run->end < earliest && fits(share, free_at(daemon, run->end)))
            earliest = run->end;
    return earliest;
}

static void backfill(struct daemon *daemon, const struct run *reserved)
{
    AUTO_IDS struct ids users = list_users(daemon);
    int64_t due = sure_start(daemon, reserved->share);
    struct amounts spare = free_at(daemon, due);

    /* Which of the jobs with no limit ends first is unknown, so they all keep what it does not
     * need. */
    take(&spare, reserved->share, 1);
    EACH_RUN (run, daemon)
        if (due == NEVER && !run->is_over && run->end == NEVER)
            take(&spare, run->share, 1);
    for (size_t user = 0; user < users.count; user++) {
        AUTO_IDS struct ids jobs = oldest_jobs(users.items[user], BACKFILL_DEPTH);

        for (size_t i = 0; i < jobs.count && free_at(daemon, 0).of[CPUS] > 0; i++) {
            struct run job = read_candidate(jobs.items[i]);
            bool ends_in_time = job.end <= (due == NEVER ? clock_calendar() + LONGEST_GAMBLE : due);

            if (!job.id || !fits(job.share, free_at(daemon, 0)) ||
                (!ends_in_time && !fits(job.share, spare)))
                continue;
            take(&spare, job.share, !ends_in_time);
            start(daemon, job);
        }
    }
}

void schedule(struct daemon *daemon)
{
    if (SQL("SELECT 1 FROM drain"))
        return;
    for (int starts = 0; starts < MOST_STARTS; starts++) {
        /* With no CPU free, the choice is better made when one is. */
        struct run job = free_at(daemon, 0).of[CPUS] > 0 ? next_in_line(daemon) : (struct run){0};

        if (!job.id)
            return;
        daemon->reserved = 0;
        if (!fits(job.share, daemon->capacity)) {
            jobs_end(job.id, &(struct ending){"FAILED", -1, -1, -1,
                                              "the queue has become too small for it"});
        } else if (fits(job.share, free_at(daemon, 0))) {
            start(daemon, job);
        } else {
            daemon->reserved = job.id;
            backfill(daemon, &job);
            return;
        }
    }
    daemon->has_news = true;
}
