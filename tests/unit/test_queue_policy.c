/* Which jobs start: examples, and what must hold on any machine with any jobs. */
#include "queue/policy/backfill.h"
#include "queue/policy/placement.h"

#include "simulation.h"
#include "support.h"

#include <inttypes.h>
#include <sys/param.h>

#define MACHINES 20

static void add_job(struct line *line, int64_t id, int64_t cpus, int64_t span)
{
    line->jobs[line->count++] = (struct candidate){id, line->uid, {{cpus}}, span};
}

static void assert_starts(struct snapshot *snapshot, const char *expected)
{
    struct plan plan = plan_make(snapshot);
    AUTO_STRINGS struct strings ids = {0};

    for (size_t i = 0; i < plan.count; i++)
        if (plan.decisions[i].action == ACTION_START)
            strings_add(&ids, text_format("%" PRId64, plan.decisions[i].id));

    AUTO_FREE char *started = strings_join(&ids, " ");

    assert_string_equal(started, expected);
}

TEST(users_take_turns_and_the_one_with_least_goes_first)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{6}}};

    snapshot_add_booking(&snapshot, (struct booking){1, 0, {{2}}, NEVER});
    for (int64_t uid = 0; uid < 2; uid++) {
        struct line *line = snapshot_add_line(&snapshot, uid, 0);

        for (int64_t job = 0; job < 5; job++)
            add_job(line, 10 * (uid + 1) + job, 1, 0);
    }
    assert_starts(&snapshot, "20 21 10 22");
}

TEST(a_job_passes_the_reserved_one_only_if_it_ends_in_time_or_fits_beside_it)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{8}}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    snapshot_add_booking(&snapshot, (struct booking){1, 0, {{4}}, DAY});
    add_job(line, 2, 7, 0);
    add_job(line, 3, 2, DAY + 1);
    add_job(line, 4, 1, 0);
    add_job(line, 5, 1, 0);
    add_job(line, 6, 2, DAY);
    assert_starts(&snapshot, "4 6");
    assert_int_equal(snapshot.reserved.id, 2);
}

TEST(a_job_that_the_queue_has_become_too_small_for_is_set_aside)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{2}}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    add_job(line, 1, 3, 0);
    add_job(line, 2, 2, 0);

    struct plan plan = plan_make(&snapshot);

    assert_int_equal(plan.count, 2);
    assert_int_equal(plan.decisions[0].action, ACTION_SET_ASIDE);
    assert_int_equal(plan.decisions[1].action, ACTION_START);
}

TEST(what_outsiders_and_overdue_jobs_have_is_not_handed_out)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {DAY, .capacity = {{3}}, .outside = {{1}}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    snapshot_add_booking(&snapshot, (struct booking){1, 0, {{1}}, HOUR});
    add_job(line, 2, 1, 0);
    add_job(line, 3, 1, 0);
    assert_starts(&snapshot, "2");
}

TEST(a_job_gets_the_first_gpus_that_are_free)
{
    AUTO_STRINGS struct strings taken = strings_split("0,2", ",");
    AUTO_FREE char *chosen = placement_choose_gpus(8, &taken, 2);

    assert_string_equal(chosen, "1,3");
    assert_null(placement_choose_gpus(8, &taken, 0));
}

static int64_t random_up_to(int64_t most)
{
    return (int64_t)random_below((size_t)most + 1);
}

/* Any size, from a minute to two days, and a third with no time limit. */
static struct simulated_job any_job(const struct simulation *simulation, int64_t uid)
{
    static const int64_t longest[] = {HOUR / 2, HOUR / 2, 4 * HOUR, 2 * DAY};
    struct simulated_job job = {.duration = MINUTE + random_up_to(RANDOM_ITEM(longest))};

    (void)uid;
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        if (random_one_in(3))
            job.candidate.share.of[kind] = random_up_to(simulation->capacity.of[kind]);
    job.candidate.share.of[CPUS] = MAX(job.candidate.share.of[CPUS], 1);
    if (!random_one_in(3))
        job.candidate.span = job.duration + random_up_to(job.duration);
    return job;
}

static struct simulation *any_machine(void)
{
    struct simulation *simulation = memory_zeroed(sizeof *simulation);

    simulation->capacity.of[CPUS] = 2 + random_up_to(14);
    for (enum supply_kind kind = MEMORY; kind < SUPPLY_KINDS; kind++)
        simulation->capacity.of[kind] = random_up_to(8);
    simulation->user_count = 1 + random_below(MOST_USERS);
    simulation->invent = any_job;
    return simulation;
}

TEST(no_more_is_ever_handed_out_than_there_is)
{
    for (int machine = 0; machine < MACHINES; machine++) {
        AUTO_FREE struct simulation *simulation = any_machine();

        while (simulation_step(simulation)) {
            for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
                int64_t used = 0;

                EACH_JOB (job, simulation)
                    if (simulation_is_running(simulation, job))
                        used += job->candidate.share.of[kind];
                check(used <= simulation->capacity.of[kind], "machine %d", machine);
            }
        }
    }
}

/* When the reserved job fits, if the jobs that run now use all their time. Nobody can foresee the
 * end of one with no limit, which allows the policy its gamble. */
static int64_t promised_start(const struct simulation *simulation)
{
    int64_t time = simulation->now;

    for (;;) {
        struct amounts room = simulation->capacity;
        int64_t next = NEVER;
        int64_t last_without_limit = time;

        EACH_JOB (job, simulation) {
            int64_t span = job->candidate.span;

            if (!simulation_is_running(simulation, job) || (span && job->start + span <= time))
                continue;
            amounts_take(&room, job->candidate.share);
            if (span)
                next = MIN(next, job->start + span);
            else
                last_without_limit = MAX(last_without_limit, job->start + job->duration);
        }
        if (amounts_fit(simulation->jobs[simulation->reserved].candidate.share, room))
            return time;
        if (next == NEVER)
            return last_without_limit + LONGEST_GAMBLE;
        time = next;
    }
}

TEST(a_reserved_job_is_never_delayed)
{
    int promises = 0;

    for (int machine = 0; machine < MACHINES; machine++) {
        AUTO_FREE struct simulation *simulation = any_machine();
        int64_t reserved = 0;
        int64_t promise = NEVER;

        while (simulation_step(simulation)) {
            check(simulation->now <= promise, "machine %d, job %" PRId64, machine, reserved);
            if (simulation->reserved != reserved) {
                assert_true(!reserved || simulation->jobs[reserved].has_started);
                reserved = simulation->reserved;
                promise = NEVER;
                promises++;
            }
            if (reserved) {
                int64_t start = promised_start(simulation);

                promise = MIN(promise, start);
            }
        }
    }
    assert_true(promises > 1000);
}

/* The first user has one job for the whole machine, and behind it small ones that fill every gap
 * between the other users' large ones. */
static struct simulated_job gap_fillers_job(const struct simulation *simulation, int64_t uid)
{
    int64_t cpus = simulation->capacity.of[CPUS];
    struct simulated_job job = {{.share = {{cpus / 2 + 1}}, .span = HOUR}, HOUR};

    if (uid == 0) {
        job.candidate.share.of[CPUS] = simulation->last_id == 1 ? cpus : 1;
        job.duration = MINUTE + random_up_to(HOUR / 2);
    }
    return job;
}

TEST(no_job_starves_however_many_come_after_it)
{
    for (int machine = 0; machine < MACHINES; machine++) {
        AUTO_FREE struct simulation *simulation = any_machine();

        if (machine % 2)
            simulation->invent = gap_fillers_job;
        while (simulation_step(simulation))
            continue;
        EACH_JOB (job, simulation)
            check(job->has_started || job->candidate.id > MOST_SIMULATED_JOBS / 4,
                  "machine %d, job %" PRId64, machine, job->candidate.id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(users_take_turns_and_the_one_with_least_goes_first),
        CASE(a_job_passes_the_reserved_one_only_if_it_ends_in_time_or_fits_beside_it),
        CASE(a_job_that_the_queue_has_become_too_small_for_is_set_aside),
        CASE(what_outsiders_and_overdue_jobs_have_is_not_handed_out),
        CASE(a_job_gets_the_first_gpus_that_are_free),
        CASE(no_more_is_ever_handed_out_than_there_is),
        CASE(a_reserved_job_is_never_delayed),
        CASE(no_job_starves_however_many_come_after_it),
    };

    return RUN(tests);
}
