/* Which jobs start: examples, and what must hold on any machine with any jobs. */
#include "queue/policy/backfill.h"
#include "queue/policy/fair_share.h"
#include "queue/policy/forecast.h"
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

TEST(a_promise_waits_for_an_outsider_but_not_for_ever)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {DAY, .capacity = {{2}}, .outside = {{1}}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    add_job(line, 1, 2, 0);
    add_job(line, 2, 1, DAY);
    snapshot.reserved = line->jobs[0];
    snapshot.is_promised = true;
    assert_starts(&snapshot, "");
    snapshot.now += HOUR;
    assert_starts(&snapshot, "2");
}

TEST(a_job_gets_the_first_gpus_that_are_free)
{
    AUTO_STRINGS struct strings taken = strings_split("0,2", ",");
    AUTO_FREE char *chosen = placement_choose_gpus(8, &taken, 2);

    assert_string_equal(chosen, "1,3");
    assert_null(placement_choose_gpus(8, &taken, 0));
}

static struct candidate *add_gpu_job(struct line *line, int64_t id, int64_t gpus)
{
    line->jobs[line->count] = (struct candidate){id, line->uid, {{1, [GPUS] = gpus}}};
    return &line->jobs[line->count++];
}

static void add_gpu_booking(struct snapshot *snapshot, int64_t id, int64_t uid, bool is_preemptible)
{
    snapshot_add_booking(
        snapshot,
        (struct booking){
            id, uid, {{1, [GPUS] = 1}}, NEVER, .start = id, .is_preemptible = is_preemptible});
}

TEST(many_cpus_are_no_reason_to_wait_for_a_gpu)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{8, [GPUS] = 1}}};
    struct line *sweep = snapshot_add_line(&snapshot, 1, 0);

    snapshot_add_booking(&snapshot, (struct booking){1, 0, {{4}}, NEVER});
    sweep->past[GPUS] = 0.001;
    snapshot.reserved = *add_gpu_job(sweep, 3, 1);
    add_gpu_job(snapshot_add_line(&snapshot, 0, 1), 12, 1);
    assert_starts(&snapshot, "12");
}

TEST(past_use_fades_by_half_in_each_half_life)
{
    const struct amounts machine = {{4}};
    struct past_use use = {0};
    double parts[SUPPLY_KINDS];

    for (int64_t day = 0; day < 100; day++)
        fair_share_add(&use, (struct amounts){{2}}, day * DAY, (day + 1) * DAY, DAY);
    fair_share_parts(use, machine, 100 * DAY, DAY, parts);
    assert_in_range((int)(1000 * parts[CPUS]), 499, 500);
    fair_share_parts(use, machine, 102 * DAY, DAY, parts);
    assert_in_range((int)(1000 * parts[CPUS]), 124, 125);
}

TEST(whoever_has_had_more_goes_later_but_not_for_ever)
{
    for (int64_t hours = 0; hours <= 24; hours += 24) {
        AUTO_SNAPSHOT struct snapshot snapshot = {2 * DAY, .capacity = {{1}}};
        struct line *heavy = snapshot_add_line(&snapshot, 0, 0);

        heavy->past[CPUS] = 0.9;
        heavy->waiting_since = snapshot.now - hours * HOUR;
        add_job(heavy, 1, 1, 0);
        add_job(snapshot_add_line(&snapshot, 1, 0), 2, 1, 0);
        assert_starts(&snapshot, hours ? "1" : "2");
    }
}

TEST(a_job_at_its_users_limit_keeps_later_ones_only_from_what_it_lacks)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{8, [GPUS] = 8}},
                                              .limits = {true, 9, {{8, INT64_MAX, 2, INT64_MAX}}}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    add_gpu_booking(&snapshot, 1, 0, false);
    add_gpu_job(line, 2, 2);
    add_gpu_job(line, 3, 1);
    add_job(line, 4, 1, 0);
    assert_starts(&snapshot, "4");
}

TEST(the_fewest_and_youngest_preemptible_jobs_make_way)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{8, [GPUS] = 4}}};

    for (int64_t id = 1; id <= 3; id++)
        add_gpu_booking(&snapshot, id, 0, true);
    snapshot_add_booking(&snapshot,
                         (struct booking){4, 0, {{1}}, NEVER, 4, .is_preemptible = true});
    add_gpu_job(snapshot_add_line(&snapshot, 1, 0), 5, 2);

    struct line *more = snapshot_add_line(&snapshot, 0, 0);

    more->is_preemptible = add_gpu_job(more, 6, 1)->is_preemptible = true;
    assert_starts(&snapshot, "");
    EACH_BOOKING (booking, &snapshot)
        assert_int_equal(booking->is_leaving, booking->id == 3);
}

TEST(a_job_that_takes_any_gpu_leaves_the_reserved_one_its_type)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{8, [GPUS] = 3}, {2, 1}}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    snapshot_add_booking(&snapshot, (struct booking){1, 0, {{1, [GPUS] = 1}, {1}}, DAY});
    add_gpu_job(line, 2, 2)->gpu_types = 1;
    add_gpu_job(line, 3, 1);
    add_gpu_job(line, 4, 1);
    assert_starts(&snapshot, "3");
    assert_int_equal(snapshot.bookings[1].share.gpus_of_type[1], 1);
}

TEST(the_forecast_goes_round_a_downtime_and_ends_at_a_job_with_no_limit)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {.capacity = {{1}}, .downtime = {3 * HOUR, 5 * HOUR}};
    struct line *line = snapshot_add_line(&snapshot, 0, 0);

    snapshot_add_booking(&snapshot, (struct booking){1, 0, {{1}}, HOUR});
    add_job(line, 2, 1, 3 * HOUR);
    add_job(line, 3, 1, HOUR);
    add_job(line, 4, 1, 0);
    add_job(line, 5, 1, 2 * HOUR);

    struct forecast forecast = forecast_make(&snapshot);

    assert_int_equal(forecast_start_of(&forecast, 3), HOUR);
    assert_int_equal(forecast_start_of(&forecast, 2), 5 * HOUR);
    assert_int_equal(forecast_start_of(&forecast, 4), 8 * HOUR);
    assert_true(forecast_start_of(&forecast, 5) == NEVER && forecast.is_blind);
    forecast_free(&forecast);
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
    simulation->user_count = 1 + random_below(4);
    simulation->invent = any_job;
    return simulation;
}

/* With all that a job can ask for, within its user's limits. */
static struct simulated_job demanding_job(const struct simulation *simulation, int64_t uid)
{
    struct simulated_job job = any_job(simulation, uid);
    struct candidate *candidate = &job.candidate;

    candidate->is_preemptible = random_one_in(5);
    candidate->keeps_others_out = random_one_in(20);
    candidate->nice = random_one_in(10) ? random_up_to(2000) : 0;
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS && !candidate->is_preemptible; kind++)
        candidate->share.of[kind] =
            MIN(candidate->share.of[kind], simulation->limits.amounts.of[kind]);
    for (int type = 0; type < 2; type++)
        if (candidate->share.of[GPUS] <= simulation->capacity.gpus_of_type[type] &&
            random_one_in(3))
            candidate->gpu_types = 1U << type;
    return job;
}

static struct simulation *any_machine_with_rules(void)
{
    struct simulation *simulation = any_machine();
    int64_t *types = simulation->capacity.gpus_of_type;

    types[0] = random_up_to(simulation->capacity.of[GPUS]);
    types[1] = random_up_to(simulation->capacity.of[GPUS] - types[0]);
    simulation->limits = (struct user_limits){true, 1 + random_up_to(6)};
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        simulation->limits.amounts.of[kind] = 1 + random_up_to(12);
    simulation->downtime = (struct downtime){3 * DAY, 4 * DAY};
    simulation->invent = demanding_job;
    return simulation;
}

static void check_job(const struct simulation *simulation, const struct simulated_job *job)
{
    const struct candidate *asked = &job->candidate;

    assert_true(job->end <= simulation->downtime.start || job->start >= simulation->downtime.end);
    assert_memory_equal(job->share.of, asked->share.of, sizeof job->share.of);
    for (int type = 0; type < 2; type++)
        if (asked->gpu_types == 1U << type)
            assert_int_equal(job->share.gpus_of_type[type], asked->share.of[GPUS]);
}

static void check_none_is_negative(struct amounts amounts)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        assert_true(amounts.of[kind] >= 0);
}

static void check_rules(const struct simulation *simulation)
{
    struct amounts room = simulation->capacity;
    struct user_limits left[MOST_USERS];
    unsigned users = 0;
    bool is_kept_for_one = false;

    for (size_t uid = 0; uid < MOST_USERS; uid++)
        left[uid] = simulation->limits;
    EACH_JOB (job, simulation) {
        if (!simulation_is_running(simulation, job))
            continue;
        check_job(simulation, job);
        amounts_take(&room, job->share);
        users |= 1U << job->candidate.uid;
        is_kept_for_one |= job->candidate.keeps_others_out;
        if (job->candidate.is_preemptible)
            continue;
        amounts_take(&left[job->candidate.uid].amounts, job->share);
        check_none_is_negative(left[job->candidate.uid].amounts);
        assert_true(--left[job->candidate.uid].jobs >= 0);
    }
    check_none_is_negative(room);
    assert_true(room.gpus_of_type[0] >= 0 && room.gpus_of_type[1] >= 0 &&
                amounts_untyped_gpus(room) >= 0);
    assert_true(!is_kept_for_one || __builtin_popcount(users) == 1);
}

TEST(no_more_is_ever_handed_out_than_there_is_or_than_the_rules_allow)
{
    int64_t preemptions = 0;

    for (int machine = 0; machine < MACHINES; machine++) {
        AUTO_FREE struct simulation *simulation = any_machine_with_rules();

        while (simulation_step(simulation))
            check_rules(simulation);
        EACH_JOB (job, simulation)
            preemptions += job->preemptions;
    }
    assert_true(preemptions > 100);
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
    assert_true(promises > 500);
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
            check(job->has_started || job->candidate.id > ENOUGH_JOBS / 4,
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
        CASE(a_promise_waits_for_an_outsider_but_not_for_ever),
        CASE(a_job_gets_the_first_gpus_that_are_free),
        CASE(many_cpus_are_no_reason_to_wait_for_a_gpu),
        CASE(past_use_fades_by_half_in_each_half_life),
        CASE(whoever_has_had_more_goes_later_but_not_for_ever),
        CASE(a_job_at_its_users_limit_keeps_later_ones_only_from_what_it_lacks),
        CASE(the_fewest_and_youngest_preemptible_jobs_make_way),
        CASE(a_job_that_takes_any_gpu_leaves_the_reserved_one_its_type),
        CASE(the_forecast_goes_round_a_downtime_and_ends_at_a_job_with_no_limit),
        CASE(no_more_is_ever_handed_out_than_there_is_or_than_the_rules_allow),
        CASE(a_reserved_job_is_never_delayed),
        CASE(no_job_starves_however_many_come_after_it),
    };

    return RUN(tests);
}
