/* What the queue reads from its users: arrays, Slurm's times, #SBATCH lines, patterns and specs. */
#include "base/clock.h"
#include "base/items.h"
#include "job/spec.h"
#include "job/variables.h"
#include "queue/compat/directives.h"
#include "queue/compat/flags.h"
#include "queue/model/array.h"

#include "support.h"

static char *random_from(const char *alphabet, size_t longest)
{
    size_t length = random_below(longest + 1);
    char *text = memory_zeroed(length + 1);

    while (length--)
        text[length] = alphabet[random_below(strlen(alphabet))];
    return text;
}

TEST(an_array_is_refused_or_ascends)
{
    int accepted = 0;

    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *text = random_from("01239-,:%[]", 6);
        AUTO_ARRAY struct array array = {0};

        if (array_parse(text, &array) < 0)
            continue;
        accepted++;
        check(array.count > 0 && array.count <= MOST_TASKS, "%s", text);
        for (size_t i = 1; i < array.count; i++)
            check(array.indexes[i - 1] < array.indexes[i], "%s", text);
    }
    assert_true(accepted > 100);
}

TEST(times_are_read_as_slurm_reads_them)
{
    const struct {
        const char *text;
        int64_t time;
    } cases[] = {{"90", 90 * MINUTE},
                 {"1:30", 90 * SECOND},
                 {"1:00:30", HOUR + 30 * SECOND},
                 {"2-3", 2 * DAY + 3 * HOUR},
                 {"1-0:5", DAY + 5 * MINUTE},
                 {"1-1:1:1", DAY + HOUR + MINUTE + SECOND},
                 {"UNLIMITED", 0}};
    int64_t time = 0;

    for (size_t i = 0; i < LENGTH(cases); i++)
        check(slurm_time_parse(cases[i].text, &time) == 0 && time == cases[i].time, "%s",
              cases[i].text);
    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *text = random_from("019:-", 9);

        check(slurm_time_parse(text, &time) < 0 || time >= 0, "%s", text);
    }
}

TEST(any_word_comes_back_from_an_sbatch_line_if_it_is_escaped)
{
    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *word = random_from("a #'\"\\\t", 8);
        AUTO_FREE char *script = text_copy("#!/bin/sh\n#SBATCH x");
        AUTO_FREE char *raw = text_format("#SBATCH %s", word);
        AUTO_STRINGS struct strings words = {0};
        AUTO_STRINGS struct strings anything = {0};

        for (const char *at = word; *at; at++)
            text_replace(&script, text_format("%s\\%c", script, *at));
        check(directives_words(script, "#SBATCH", &words) == 0 && words.count == 2 &&
                  text_equal(words.items[0] + 1, word),
              "%s", script);
        if (directives_words(raw, "#SBATCH", &anything) < 0)
            assert_error_has("quote");
    }
}

TEST(a_pattern_is_filled_in_once)
{
    AUTO_STRINGS struct strings variables = strings_split("SLURM_JOB_ID=7 SLURM_JOB_NAME=%j", " ");
    AUTO_FREE char *name = job_file_name("%x-%3j-%%j-%q-%", &variables);

    assert_string_equal(name, "%j-007-%j-%q-%");
    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *pattern = random_from("%j9x/", 12);
        AUTO_FREE char *filled = job_file_name(pattern, &variables);

        check(strlen(filled) <= 4 * strlen(pattern), "%s", pattern);
    }
}

TEST(a_backslash_turns_the_letters_off_and_text_without_letters_stays)
{
    AUTO_STRINGS struct strings variables = strings_split("SLURM_JOB_ID=7", " ");
    AUTO_FREE char *name = job_file_name("a\\%j-%j", &variables);

    assert_string_equal(name, "a%j-%j");
    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *text = random_from("\\j9 /", 12);
        AUTO_FREE char *filled = job_file_name(text, &variables);

        assert_string_equal(filled, text);
    }
}

TEST(a_spec_comes_back_whole_and_a_cut_one_has_no_half_item)
{
    for (int round = 0; round < 500; round++) {
        AUTO_SPEC struct spec spec = {.work_dir = text_copy("/w"),
                                      .script = random_text(40),
                                      .umask = (int64_t)random_below(512)};
        AUTO_SPEC struct spec back = {0};
        AUTO_STRINGS struct strings items = {0};
        size_t length = 0;

        strings_add(&spec.argv, random_text(20));
        spec_write(&spec, &items);

        AUTO_FREE char *bytes = items_pack(&items, &length);
        AUTO_STRINGS struct strings whole = items_unpack(bytes, length);
        AUTO_STRINGS struct strings cut = items_unpack(bytes, random_below(length));

        assert_int_equal(spec_read(&whole, &back), 0);
        assert_string_equal(back.script, spec.script);
        assert_string_equal(back.argv.items[0], spec.argv.items[0]);
        assert_int_equal(back.umask, spec.umask);
        for (size_t i = 0; i < cut.count; i++)
            assert_string_equal(cut.items[i], items.items[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_array_is_refused_or_ascends),
        CASE(times_are_read_as_slurm_reads_them),
        CASE(any_word_comes_back_from_an_sbatch_line_if_it_is_escaped),
        CASE(a_pattern_is_filled_in_once),
        CASE(a_backslash_turns_the_letters_off_and_text_without_letters_stays),
        CASE(a_spec_comes_back_whole_and_a_cut_one_has_no_half_item),
    };

    return RUN(tests);
}
