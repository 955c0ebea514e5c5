/* The options of a Slurm job, which its user can forge. */
#include "slurm/options.h"

#include "support.h"

static void expect_refusal(const char *lines, const char *message)
{
    AUTO_JOB_OPTIONS struct job_options options = {0};

    check(job_options_parse(lines, &options) < 0, "%s", lines);
    assert_error_has(message);
}

TEST(the_last_size_wins_and_copies_add_up)
{
    AUTO_JOB_OPTIONS struct job_options options = {0};

    assert_int_equal(job_options_parse("scratch=1G\n\nstage-in=a=b:/c\nscratch=2K\nshm=1M\n"
                                       "stage-in=d:/e\nstage-in=d:/e\nstage-out=/f:g",
                                       &options),
                     0);
    assert_int_equal(options.scratch, 2048);
    assert_int_equal(options.shm, 1 << 20);
    assert_int_equal(options.stage_ins.count, 2);
    assert_string_equal(options.stage_ins.items[0], "a=b:/c");
    assert_string_equal(options.stage_outs.items[0], "/f:g");
}

TEST(what_only_the_administrator_may_choose_is_refused)
{
    AUTO_FREE char *flood = memset(memory_zeroed(LONGEST_OPTIONS + 2), '\n', LONGEST_OPTIONS + 1);

    expect_refusal("shm=1M\ndirs=/etc", "--dirs: there is no such option");
    expect_refusal("backend=tmpfs", "no such option");
    expect_refusal("scratch", "--scratch");
    expect_refusal("stage-in=:", "is not SOURCE:DEST");
    expect_refusal(flood, "longer than 16 KiB");
}

TEST(whatever_is_accepted_is_a_size_or_a_pair)
{
    const char *const parts[] = {"scratch=", "shm=", "stage-out=", "stage-out=", "\n",
                                 ":",        "1M",   "-",          "/a",         "="};
    int accepted = 0;

    for (int round = 0; round < 5000; round++) {
        AUTO_JOB_OPTIONS struct job_options options = {0};
        AUTO_FREE char *lines = text_copy("");

        for (size_t left = random_below(7); left > 0; left--)
            text_replace(&lines, text_format("%s%s", lines, RANDOM_ITEM(parts)));
        if (job_options_parse(lines, &options) < 0)
            continue;
        accepted += options.stage_outs.count > 0;
        check(options.scratch >= 0 && options.shm >= 0, "%s", lines);
        STRINGS_EACH (pair, &options.stage_outs)
            check(*pair != ':' && strchr(pair, ':') && strchr(pair, ':')[1], "%s", lines);
    }
    assert_true(accepted > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_last_size_wins_and_copies_add_up),
        CASE(what_only_the_administrator_may_choose_is_refused),
        CASE(whatever_is_accepted_is_a_size_or_a_pair),
    };

    return RUN(tests);
}
