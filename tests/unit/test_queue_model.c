/* A job's states, its reasons to wait, and dependencies. */
#include "base/clock.h"
#include "queue/model/dependency.h"
#include "queue/model/job.h"
#include "queue/model/operand.h"

#include "support.h"

static enum state state_after_all(const enum event *events, size_t count)
{
    enum state state = PENDING;

    for (size_t i = 0; i < count; i++)
        state = state_after(state, events[i]);
    return state;
}
#define AFTER(...)                                                                                 \
    state_after_all((enum event[]){__VA_ARGS__}, LENGTH(((enum event[]){__VA_ARGS__})))

TEST(a_cancel_wins_over_everything_but_success)
{
    assert_int_equal(AFTER(EVENT_CANCEL), CANCELLED);
    assert_int_equal(AFTER(EVENT_START, EVENT_CANCEL, EVENT_SUCCESS), COMPLETED);
    assert_int_equal(AFTER(EVENT_START, EVENT_CANCEL, EVENT_INTERRUPTED), CANCELLED);
    assert_int_equal(AFTER(EVENT_START, EVENT_CANCEL, EVENT_REQUEUE, EVENT_FAILURE), CANCELLED);
    assert_int_equal(AFTER(EVENT_START, EVENT_REQUEUE, EVENT_CANCEL, EVENT_FAILURE), CANCELLED);
}

TEST(an_active_job_stays_so_until_its_run_ends)
{
    for (enum state from = 0; from < STATES; from++)
        for (enum event event = 0; state_is_active(from) && event < EVENTS; event++)
            if (event != EVENT_OUTRAN_PREEMPTION || from == REQUEUING)
                check(state_is_active(state_after(from, event)) == (event < EVENT_SUCCESS),
                      "state %d, event %d", from, event);
}

TEST(only_a_requeue_brings_back_a_job_that_has_ended)
{
    for (enum state from = 0; from < STATES; from++)
        for (enum event event = 0; state_is_final(from) && event < EVENTS; event++)
            assert_int_equal(state_after(from, event), event == EVENT_REQUEUE ? PENDING : from);
}

TEST(a_job_has_the_times_of_its_state_whatever_happens_to_it)
{
    AUTO_JOB struct job job = {0};

    for (int64_t now = 1; now < 10000; now++) {
        enum event event = (enum event)random_below(EVENTS);
        int64_t restarts = job.restarts;
        bool is_back = job_advance(&job, event, now) && job.state == PENDING;

        assert_int_equal(job.ended != 0, state_is_final(job.state));
        assert_true(job.state != PENDING || !job.started);
        assert_true(!state_is_active(job.state) || job.started);
        assert_int_equal(job.restarts - restarts, is_back && event != EVENT_FALSE_START);
    }
    assert_true(job.restarts > 100);
}

TEST(a_job_shows_the_reason_that_its_user_can_do_most_about)
{
    struct job job = {.wait_reasons = WAIT_THROTTLE | WAIT_DEPENDENCY | WAIT_HELD};

    assert_string_equal(job_shown_reason(&job, "Priority"), "JobHeldUser");
    job.wait_reasons = WAIT_THROTTLE | WAIT_DEPENDENCY;
    assert_string_equal(job_shown_reason(&job, "Priority"), "Dependency");
    job.wait_reasons = 0;
    assert_string_equal(job_shown_reason(&job, "Priority"), "Priority");
    job.state = CANCELLING;
    assert_null(job_shown_reason(&job, "Priority"));
    assert_string_equal(job_shown_state(&job), "COMPLETING");
}

TEST(dependencies_are_read_in_order)
{
    AUTO_DEPENDENCIES struct dependencies list = {0};

    assert_int_equal(dependencies_parse("afterok:12:13_1,after:9", &list), 0);
    assert_int_equal(list.count, 3);
    assert_true(list.items[0].kind == AFTER_SUCCESS && list.items[0].target.task == NO_TASK);
    assert_true(list.items[1].target.id == 13 && list.items[1].target.task == 1);
    assert_true(list.items[2].kind == AFTER_START && list.items[2].target.id == 9);
}

TEST(a_bare_id_a_delay_and_a_range_of_tasks_are_read_as_slurm_reads_them)
{
    AUTO_DEPENDENCIES struct dependencies list = {0};

    assert_int_equal(dependencies_parse("AfterOK:3_[1,5-9:4]?after:4:5+2:6_*(failed)?8", &list), 0);
    assert_true(list.any_of && list.count == 7);
    assert_true(list.items[2].kind == AFTER_SUCCESS && list.items[2].target.task == 9);
    assert_true(list.items[3].delay == 0 && list.items[4].delay == 2 * MINUTE);
    assert_true(list.items[5].delay == 2 * MINUTE && list.items[5].target.task == NO_TASK);
    assert_true(list.items[6].kind == AFTER_END && list.items[6].target.id == 8);
}

TEST(the_most_dependencies_are_taken_and_no_more)
{
    AUTO_DEPENDENCIES struct dependencies most = {0};
    AUTO_DEPENDENCIES struct dependencies more = {0};

    assert_int_equal(dependencies_parse("afterok:1_[1-10000]", &most), 0);
    assert_int_equal(dependencies_parse("afterok:1_[1-10000],2", &more), -1);
    assert_error_has("10000");
}

TEST(a_verdict_on_some_dependencies_agrees_with_a_count_of_them)
{
    for (int round = 0; round < 2000; round++) {
        bool any_of = random_below(2);
        struct tally all = {0};
        size_t size = 1 + random_below(4);
        size_t counts[VERDICTS] = {0};

        for (size_t i = 0; i < size; i++) {
            struct tally one = {.any_of = any_of};
            size_t verdict = random_below(VERDICTS);

            one.has[verdict] = true;
            counts[verdict]++;
            all = tally_join(all, one);
        }
        assert_int_equal(tally_judge(all) == MET, any_of ? counts[MET] > 0 : counts[MET] == size);
        assert_int_equal(tally_judge(all) == NEVER_MET,
                         any_of ? counts[NEVER_MET] == size : counts[NEVER_MET] > 0);
    }
}

TEST(what_scancel_is_given_is_refused_or_names_jobs_and_steps)
{
    static const char *const pieces[] = {"12",     "_3", "_[1,4-9:2]", "_*", ".0",
                                         ".batch", ",",  "[",          "x"};
    int accepted = 0;

    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 4);
        AUTO_JOB_OPERANDS struct job_operands list = {0};

        if (job_operands_parse(text, &list) < 0) {
            assert_error_has("Invalid job id");
            continue;
        }
        accepted++;
        check(list.count > 0 && !strchr(text, 'x'), "%s", text);
        for (size_t i = 0; i < list.count; i++) {
            const struct job_operand *one = &list.items[i];

            check(one->target.id > 0 && one->step >= BATCH_STEP && strstr(text, one->job), "%s",
                  text);
            check(one->tasks.count == (strchr(one->job, '[') ? 2 : 0), "%s", text);
        }
    }
    assert_true(accepted > 100);
}

TEST(dependencies_are_refused_or_name_jobs)
{
    static const char *const pieces[] = {"afterok:1", "after:", ":2",       "_3",        ",",
                                         "0",         "?",      "-",        "+5",        "_[1,4-6]",
                                         "_*",        "[",      "(failed)", "singleton", "7"};
    int accepted = 0;

    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 4);
        AUTO_DEPENDENCIES struct dependencies list = {0};

        if (dependencies_parse(text, &list) < 0)
            continue;
        accepted++;
        check(list.count > 0 || text_equal(text, "0"), "%s", text);
        for (size_t i = 0; i < list.count; i++) {
            const struct dependency *one = &list.items[i];

            check((one->target.id > 0) == (one->kind != SINGLETON), "%s", text);
            check(one->target.task >= NO_TASK && one->delay >= 0, "%s", text);
        }
    }
    assert_true(accepted > 100);
}

TEST(every_dependency_is_settled_once_its_jobs_have_ended)
{
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++) {
        assert_int_equal(dependency_judge(kind, SOME_PENDING), NOT_YET);
        assert_int_equal(dependency_judge(kind, ALL_STARTED), kind == AFTER_START ? MET : NOT_YET);
        assert_int_equal(dependency_judge(kind, ALL_SUCCEEDED),
                         kind == AFTER_FAILURE ? NEVER_MET : MET);
        assert_int_equal(dependency_judge(kind, ALL_ENDED),
                         kind == AFTER_SUCCESS || kind == AFTER_CORRESPONDING ? NEVER_MET : MET);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_cancel_wins_over_everything_but_success),
        CASE(an_active_job_stays_so_until_its_run_ends),
        CASE(only_a_requeue_brings_back_a_job_that_has_ended),
        CASE(a_job_has_the_times_of_its_state_whatever_happens_to_it),
        CASE(a_job_shows_the_reason_that_its_user_can_do_most_about),
        CASE(dependencies_are_read_in_order),
        CASE(a_bare_id_a_delay_and_a_range_of_tasks_are_read_as_slurm_reads_them),
        CASE(the_most_dependencies_are_taken_and_no_more),
        CASE(a_verdict_on_some_dependencies_agrees_with_a_count_of_them),
        CASE(what_scancel_is_given_is_refused_or_names_jobs_and_steps),
        CASE(dependencies_are_refused_or_name_jobs),
        CASE(every_dependency_is_settled_once_its_jobs_have_ended),
    };

    return RUN(tests);
}
