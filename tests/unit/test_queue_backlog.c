/* The daemon's work on a database in memory, with no cells: whatever order things happen in, no
 * wake-up is lost and a throttle keeps its places. */
#include "base/clock.h"
#include "queue/daemon/admission.h"
#include "queue/daemon/events.h"
#include "queue/daemon/work.h"
#include "queue/store/backlog.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"

#include "job/spec.h"
#include "support.h"

#include <inttypes.h>
#include <unistd.h>

static const struct config config;
static struct daemon queue = {&config, {{{8, 1 << 30}}}};

static int64_t random_id(void)
{
    return 1 + (int64_t)random_below((size_t)jobs_next_id() - 1);
}

static char *random_dependency(void)
{
    static const char *const kinds[] = {"after", "afterany", "afterok", "afternotok", "aftercorr"};
    char *first = text_format("%s:%" PRId64, kinds[random_below(LENGTH(kinds))], random_id());
    const char *joint = random_below(2) ? "," : "?";

    if (random_below(2))
        text_replace(&first, text_format("%s%saftercorr:%" PRId64, first, joint, random_id()));
    if (!random_below(3))
        text_replace(&first, text_format("%s%ssingleton", first, joint));
    return first;
}

static void submit(void)
{
    static const char *const arrays[] = {NULL, NULL, "1-3", "2-6%2", "1-9:2%1", "1-120%3"};
    AUTO_SPEC struct spec spec = {.work_dir = text_copy("/"), .cancel_if_doomed = random_below(2)};
    AUTO_STRINGS struct strings items = {0};

    strings_add(&spec.argv, text_copy(random_below(2) ? "one" : "other"));
    spec.array = text_copy_or_null(arrays[random_below(LENGTH(arrays))]);
    spec.dependency = jobs_next_id() > 1 && random_below(4) ? random_dependency() : NULL;
    spec_write(&spec, &items);

    AUTO_STRINGS struct strings warnings = {0};
    int64_t id = admit_job(&queue, &items, geteuid(), &warnings);

    check(id > 0, "%s", error_text());
    while (work_for(&queue, id))
        continue;
}

/* Returns whether the job has moved on. */
static bool run(int64_t id)
{
    AUTO_JOB struct job job = {0};

    assert_true(jobs_read(id, &job));
    if (job_is_ready(&job))
        events_apply(&job, EVENT_START);
    else if (state_is_active(job.state))
        events_apply(&job, random_below(4) ? EVENT_SUCCESS : EVENT_FAILURE);
    else if (job.state == PENDING && job.wait_reasons & WAIT_DOOMED)
        events_apply(&job, EVENT_CANCEL);
    else
        return false;
    return true;
}

static void ask(enum work work, int64_t id)
{
    struct id_range jobs = {0};

    assert_true(jobs_resolve((struct target){id, NO_TASK}, &jobs));
    backlog_add(work, jobs, 0, NULL);
}

static void do_something(void)
{
    static const enum work requests[] = {WORK_CANCEL, WORK_REQUEUE, WORK_HOLD, WORK_RELEASE};
    size_t choice = random_below(20);

    if (choice == 0)
        submit();
    else if (choice < 5)
        ask(requests[random_below(LENGTH(requests))], random_id());
    else if (choice < 7)
        work_in_turns(&queue);
    else
        run(random_id());
}

static bool count_place(const struct job *job, void *places)
{
    *(int64_t *)places += job_wants_place(job) && !(job->wait_reasons & WAIT_THROTTLE);
    return true;
}

static void check_submissions(void)
{
    for (int64_t id = 1; id < jobs_next_id(); id = progress_read(id).jobs.last + 1) {
        const struct progress progress = progress_read(id);
        AUTO_SUBMISSION struct submission submission = {0};
        int64_t places = progress.free_places;

        assert_true(submissions_read(id, &submission));
        assert_int_equal(!progress.ended, jobs_any_unfinished(progress.jobs));
        jobs_visit((struct job_filter){id, progress.jobs.last, ANY_UID}, count_place, &places);
        assert_true(!submission.throttle || places == submission.throttle);
        assert_true(progress.free_places <= 0 || !jobs_first_throttled(id));
    }
}

static void run_all(void)
{
    for (int64_t id = 1; id < jobs_next_id(); id = progress_read(id).jobs.last + 1)
        ask(WORK_RELEASE, id);
    for (bool has_moved = true; has_moved;) {
        while (!work_is_done())
            work_in_turns(&queue);
        has_moved = false;
        for (int64_t id = 1; id < jobs_next_id(); id++)
            while (run(id))
                has_moved = true;
    }
}

TEST(every_job_ends_and_throttles_keep_their_places)
{
    for (int round = 0; round < 20; round++) {
        assert_int_equal(database_open(":memory:"), 0);
        database_begin();
        submit();
        for (int step = 0; step < 200; step++)
            do_something();
        check_submissions();
        run_all();
        check_submissions();
        assert_false(jobs_any_unfinished_of(geteuid()));
        assert_int_equal(database_commit(), 0);
        database_close();
    }
}

TEST(the_pause_before_a_retry_grows_within_one_trouble_and_starts_afresh_for_the_next)
{
    struct daemon daemon = {.trouble = {.retry_pause = 4 * SECOND, .last_retry = clock_now()}};

    trouble_plan_retry(&daemon);
    assert_true(daemon.trouble.retry_pause > 4 * SECOND);
    daemon.trouble.next_retry = 0;
    daemon.trouble.last_retry = clock_now() - MINUTE;
    trouble_plan_retry(&daemon);
    assert_true(daemon.trouble.retry_pause < SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_job_ends_and_throttles_keep_their_places),
        CASE(the_pause_before_a_retry_grows_within_one_trouble_and_starts_afresh_for_the_next),
    };

    return RUN(tests);
}
