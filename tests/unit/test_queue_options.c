/* The options of sbatch, srun and salloc: the table, shapes, dates and constraints. */
#include "base/items.h"
#include "base/units.h"
#include "config/tres.h"
#include "queue/client/dates.h"
#include "queue/compat/directives.h"
#include "queue/compat/export.h"
#include "queue/compat/flags.h"
#include "queue/compat/option_table.h"
#include "queue/compat/shape.h"
#include "queue/model/features.h"
#include "queue/model/mail_type.h"

#include "support.h"

#include <time.h>

static const struct layout two_threads = {2, 4, 2, 1};

static int read_line(enum submitter submitter, const char *line, struct strings *flags)
{
    AUTO_STRINGS struct strings words = strings_split(line, " ");
    AUTO_STRINGS struct strings operands = {0};

    strings_add(&words, NULL);
    return job_options_read(submitter, words.items, flags, &operands);
}

static int shape_of(const char *line, struct shape *shape)
{
    AUTO_STRINGS struct strings flags = {0};

    return read_line(SRUN, line, &flags) < 0 ? -1 : shape_read(&flags, &two_threads, shape);
}

TEST(no_two_rows_share_a_name_or_a_letter)
{
    for (enum submitter submitter = SBATCH; submitter <= SALLOC; submitter *= 2) {
        EACH_OPTION (option, submitter) {
            check(option->effect != REFUSED || option->note, "%s", option->name);
            EACH_OPTION (other, submitter) {
                bool shares_letter = option->letter && option->letter == other->letter;

                check(other == option || !(shares_letter || text_equal(option->name, other->name)),
                      "%s", option->name);
            }
        }
    }
}

TEST(a_value_arrives_whole_in_each_form)
{
    for (int round = 0; round < 1000; round++) {
        AUTO_FREE char *value = random_text(12);
        AUTO_FREE char *joined = text_format("--na=%s", value);
        AUTO_FREE char *clustered = text_format("-qn%s", value);
        char name[] = "--name";
        char letter[] = "-n";
        char operand[] = "x";
        char *forms[][4] = {{name, value, operand},
                            {operand, letter, value},
                            {joined, operand},
                            {operand, *value ? clustered : joined}};
        AUTO_STRINGS struct strings flags = {0};
        AUTO_STRINGS struct strings operands = {0};

        must(flags_parse("name,n= quiet,q", RANDOM_ITEM(forms), false, &flags, &operands));
        assert_string_equal(items_text(&flags, "name", NULL), value);
        assert_int_equal(operands.count, 1);
    }
}

TEST(threads_that_stay_idle_are_the_jobs_too)
{
    const struct {
        const char *line;
        int64_t cpus, memory;
    } cases[] = {{"-n2 -c2", 4, NOT_GIVEN},
                 {"-n2 -c2 --hint=nomultithread --mem-per-cpu=1", 8, 4 * MIB},
                 {"-n3 --threads-per-core=1", 6, NOT_GIVEN},
                 {"-n3 --threads-per-core=4 --mem=0", 3, 0},
                 {"-n3 --ntasks-per-core=1", 6, NOT_GIVEN},
                 {"-B 2:2:2", 8, NOT_GIVEN}};
    struct shape shape;

    for (size_t i = 0; i < LENGTH(cases); i++)
        check(shape_of(cases[i].line, &shape) == 0 && shape.cpus == cases[i].cpus &&
                  shape.memory == cases[i].memory,
              "%s", cases[i].line);
}

TEST(a_shape_has_room_for_its_tasks)
{
    static const char *const options[] = {"-n3 ",
                                          "-n99999 ",
                                          "-c2 ",
                                          "-c99999 ",
                                          "-G2 ",
                                          "--gpus-per-task=a:2 ",
                                          "--gres=gpu ",
                                          "--ntasks-per-gpu=2 ",
                                          "--ntasks-per-node=4 ",
                                          "--cpus-per-gpu=3 ",
                                          "--mincpus=5 ",
                                          "-B99999:99999:99999 ",
                                          "--hint=nomultithread ",
                                          "--mem-per-cpu=999T ",
                                          "-N1 ",
                                          "--tres-per-task=cpu=3,gres/gpu=1 ",
                                          "--gpus-per-socket=99999 ",
                                          "--ntasks-per-core=1 "};
    int accepted = 0;

    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *line = random_joined(options, LENGTH(options), 5);
        struct shape shape;

        if (shape_of(line, &shape) < 0)
            continue;
        accepted++;

        int64_t tasks = labs(shape.tasks);

        check(shape.cpus >= tasks * labs(shape.cpus_per_task), "%s", line);
        check(shape.gpus_per_task < 0 || shape.gpus >= tasks * shape.gpus_per_task, "%s", line);
        check(shape.memory == NOT_GIVEN || shape.memory > 0, "%s", line);
    }
    assert_true(accepted > 500);
}

TEST(what_is_typed_overrides_the_jobs_own_variables)
{
    struct shape shape;

    setenv("SLURM_NTASKS", "4", 1);
    setenv("SLURM_NTASKS_PER_NODE", "4", 1);
    setenv("SLURM_TRES_PER_TASK", "cpu=2", 1);
    setenv("SLURM_MEM_PER_NODE", "100", 1);
    setenv("SLURM_OOM_KILL_STEP", "0", 1);
    assert_true(shape_of("", &shape) == 0 && shape.cpus == 8 && shape.memory == 100 * MIB);
    assert_true(shape_of("-n6 -c1 --mem-per-cpu=1", &shape) == 0 && shape.memory == 6 * MIB);
    assert_true(shape_of("--ntasks-per-node=1", &shape) == 0 && shape.tasks == 1);
    clearenv();
}

static void expect_date(const char *text, enum leaning leaning, const char *expected)
{
    int64_t now = 0;
    int64_t date = 0;

    must(slurm_date_parse("2031-05-17T13:30:10", 0, TO_PAST, &now));
    check(slurm_date_parse(text, now, leaning, &date) == 0 &&
              text_equal(clock_format_iso(date).text, expected),
          "%s gave %s", text, clock_format_iso(date).text);
}

TEST(dates_are_read_as_slurm_reads_them)
{
    static const char *const wrong[] = {"",
                                        "T",
                                        "24:00",
                                        "9:5",
                                        "13:00pm",
                                        "13/01",
                                        "now+",
                                        "now+1h",
                                        "never",
                                        "now+1 day x",
                                        "uts",
                                        "2031-13-01",
                                        "now+99999999999weeks"};
    int64_t date = 0;

    expect_date("16:00", TO_FUTURE, "2031-05-17T16:00:00");
    expect_date("noon", TO_FUTURE, "2031-05-18T12:00:00");
    expect_date("noon", TO_PAST, "2031-05-17T12:00:00");
    expect_date("12:05:09 AM", TO_FUTURE, "2031-05-18T00:05:09");
    expect_date("tomorrow teatime", TO_FUTURE, "2031-05-18T16:00:00");
    expect_date("0102", TO_FUTURE, "2032-01-02T00:00:00");
    expect_date("12.24", TO_PAST, "2030-12-24T00:00:00");
    expect_date("0601-9:30", TO_FUTURE, "2031-06-01T09:30:00");
    expect_date("2/3/40-1:00pm", TO_PAST, "2040-02-03T13:00:00");
    expect_date("now+90", TO_FUTURE, "2031-05-17T13:31:40");
    expect_date("NOW - 2days", TO_PAST, "2031-05-15T13:30:10");
    for (size_t i = 0; i < LENGTH(wrong); i++)
        check(slurm_date_parse(wrong[i], DAY, TO_FUTURE, &date) < 0, "%s", wrong[i]);
}

TEST(a_date_comes_back_and_a_time_of_day_is_within_a_day)
{
    setenv("TZ", "UTC-3", 1);
    tzset();
    for (int round = 0; round < 2000; round++) {
        int64_t now = (int64_t)random_below(UINT32_MAX) * SECOND;
        AUTO_FREE char *clock = text_format("%zu:%02zu", random_below(24), random_below(60));
        int64_t date = 0;

        must(slurm_date_parse(clock_format_iso(now).text, 0, TO_FUTURE, &date));
        assert_int_equal(date, now);
        must(slurm_date_parse(clock, now, TO_FUTURE, &date));
        check(date > now && date <= now + DAY, "%s", clock);
    }
}

/* Adds a term on one side, and returns whether the result holds where a and b are the features. */
static bool grow_constraint(char **text, bool holds)
{
    char joint = "&|,"[random_below(3)];
    char name = "abc"[random_below(3)];

    if (random_one_in(2))
        text_replace(text, text_format("%s%c%c", *text, joint, name));
    else
        text_replace(text, text_format("%c%c(%s)", name, joint, *text));
    return joint == '|' ? holds || name != 'c' : holds && name != 'c';
}

TEST(a_constraint_is_worked_out_from_left_to_right)
{
    static const char *const wrong[] = {
        "", "a&", "(a", "a)", "[a)", "a*", "a*0", "a b", "(((((((((((((((((a)))))))))))))))))"};

    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *text = text_copy("a");
        bool holds = true;

        for (size_t terms = random_below(12); terms > 0; terms--)
            holds = grow_constraint(&text, holds);
        check(features_satisfy("a,b", text) == holds, "%s", text);
    }
    for (size_t i = 0; i < LENGTH(wrong); i++)
        check(features_satisfy("a", wrong[i]) < 0, "%s", wrong[i]);
    assert_int_equal(features_satisfy("a,b", "[a*1&b*1]"), 1);
    assert_int_equal(features_satisfy("ab", "a"), 0);
}

TEST(an_exported_value_in_quotes_arrives_whole)
{
    static const char *const pieces[] = {",", "=", "'", "ALL", " ", "x"};

    for (int round = 0; round < 1000; round++) {
        AUTO_FREE char *value = random_joined(pieces, LENGTH(pieces), 6);
        AUTO_STRINGS struct strings environment = strings_split("A=1 B=2", " ");
        AUTO_STRINGS struct strings flags = {0};

        strings_add(&flags, text_format("export=A,\"V=%s\"", value));
        export_for_step(&flags, &environment);
        assert_string_equal(items_text(&environment, "V", NULL), value);
        check(flags_has(&environment, "A") && !flags_has(&environment, "B"), "%s", value);
    }
}

TEST(foreign_directives_become_options_of_sbatch)
{
    static const char *const pieces[] = {
        "\n#PBS ", "\n#BSUB ", "-l ",     "-n ",    "-v ",
        "-W ",     "-cwd ",    "nodes=1", ":ppn=2", "select=1:ncpus=4:mpiprocs=2",
        ",",       "depend=x", "4 "};

    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *script = random_joined(pieces, LENGTH(pieces), 8);
        AUTO_STRINGS struct strings flags = {0};

        directives_translate(script, &flags);
        STRINGS_EACH (flag, &flags) {
            bool is_known = false;

            EACH_OPTION (option, SBATCH) {
                is_known |= item_value(flag, option->name) && option->effect != REFUSED;
            }
            check(is_known, "%s", flag);
        }
    }
}

TEST(of_a_users_limits_the_last_on_each_resource_counts)
{
    static const char *const names[] = {"cpu", "MEM", "gres/gpu"};

    for (int round = 0; round < 200; round++) {
        int64_t expected[] = {NO_TRES_LIMIT, NO_TRES_LIMIT, NO_TRES_LIMIT};
        AUTO_FREE char *text = text_copy("");
        struct tres tres;

        for (size_t parts = random_below(5); parts > 0; parts--) {
            size_t kind = random_below(LENGTH(names));
            int count = (int)random_below(9) - 1;

            text_replace(&text, text_format("%s,%s=%d", text, names[kind], count));
            expected[kind] = count < 0 ? NO_TRES_LIMIT : count * (kind == 1 ? MIB : 1);
        }
        check(tres_parse(text, &tres) == 0 && tres.cpus == expected[0] &&
                  tres.memory == expected[1] && tres.gpus == expected[2],
              "%s", text);
    }
}

TEST(a_list_of_mail_events_is_the_sum_of_its_words)
{
    static const char *const words[] = {"begin", "END", "Fail", "TIME_LIMIT", "TIME_LIMIT_50"};
    static const unsigned types[] = {MAIL_BEGIN, MAIL_END, MAIL_FAIL, MAIL_TIME_LIMIT,
                                     MAIL_TIME_LIMIT_50};

    for (int round = 0; round < 200; round++) {
        AUTO_FREE char *text = text_copy("");
        unsigned expected = 0;
        unsigned found = 0;

        for (size_t parts = 1 + random_below(4); parts > 0; parts--) {
            size_t pick = random_below(LENGTH(words));

            text_replace(&text, text_format("%s%s,", text, words[pick]));
            expected |= types[pick];
        }
        check(mail_types_parse(text, &found) == 0 && found == expected, "%s", text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(no_two_rows_share_a_name_or_a_letter),
        CASE(a_value_arrives_whole_in_each_form),
        CASE(threads_that_stay_idle_are_the_jobs_too),
        CASE(a_shape_has_room_for_its_tasks),
        CASE(what_is_typed_overrides_the_jobs_own_variables),
        CASE(dates_are_read_as_slurm_reads_them),
        CASE(a_date_comes_back_and_a_time_of_day_is_within_a_day),
        CASE(a_constraint_is_worked_out_from_left_to_right),
        CASE(an_exported_value_in_quotes_arrives_whole),
        CASE(foreign_directives_become_options_of_sbatch),
        CASE(of_a_users_limits_the_last_on_each_resource_counts),
        CASE(a_list_of_mail_events_is_the_sum_of_its_words),
    };

    return RUN(tests);
}
