/* A job's states, its reasons to wait, and dependencies. */
#include "queue/model/dependency.h"
#include "queue/model/job.h"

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

TEST(dependencies_are_refused_or_name_jobs)
{
    static const char *const pieces[] = {"afterok:1", "after:", ":2", "_3", ",", "0", "?", "-"};
    int accepted = 0;

    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 4);
        AUTO_DEPENDENCIES struct dependencies list = {0};

        if (dependencies_parse(text, &list) < 0)
            continue;
        accepted++;
        check(list.count > 0, "%s", text);
        for (size_t i = 0; i < list.count; i++)
            check(list.items[i].target.id > 0 && list.items[i].target.task >= NO_TASK, "%s", text);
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
                         kind == AFTER_SUCCESS ? NEVER_MET : MET);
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
        CASE(dependencies_are_refused_or_name_jobs),
        CASE(every_dependency_is_settled_once_its_jobs_have_ended),
    };

    return RUN(tests);
}
