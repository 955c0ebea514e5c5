#include "support.h"

#include "base/items.h"
#include "queue/steps/share.h"
#include "queue/tasks/binding.h"
#include "queue/tasks/multi_prog.h"
#include "queue/tasks/pmi_message.h"

static int64_t random_up_to(int64_t most)
{
    return (int64_t)random_below((size_t)most + 1);
}

static struct step_demand random_demand(void)
{
    return (struct step_demand){
        .portion = {1 + random_up_to(8), random_up_to(1000) - 300, random_up_to(4) - 1},
        .memory_per_cpu = random_one_in(4) ? random_up_to(200) : -1,
        .is_exact = !random_one_in(4),
        .overlaps = random_one_in(8),
    };
}

TEST(steps_that_do_not_overlap_never_have_more_than_their_job)
{
    for (int round = 0; round < 2000; round++) {
        const struct portion job = {1 + random_up_to(8), random_up_to(2) * 500, random_up_to(3)};
        struct portion taken = {0};
        struct portion given = {0};

        for (int step = 0; step < 10; step++) {
            const struct step_demand demand = random_demand();
            struct step_share share;

            if (step_share_for(&demand, job, &share) < 0)
                continue;
            assert_true(step_share_fits(&share, (struct portion){0}, job));
            assert_true(share.given.cpus >= demand.portion.cpus);
            assert_true(!demand.overlaps || step_share_fits(&share, job, job));
            if (demand.overlaps || !step_share_fits(&share, taken, job))
                continue;
            taken.cpus += share.claimed.cpus;
            taken.memory += share.claimed.memory;
            taken.gpus += share.claimed.gpus;
            given.cpus += share.given.cpus;
            given.memory += share.given.memory;
            given.gpus += share.given.gpus;
        }
        assert_true(given.cpus <= job.cpus && given.gpus <= job.gpus);
        assert_true(!job.memory || given.memory <= job.memory);
    }
}

static char *command_of(const char *text, int64_t tasks, int64_t rank)
{
    __attribute__((cleanup(multi_prog_free))) struct multi_prog programs = {0};

    if (multi_prog_parse(text, tasks, &programs) < 0)
        return NULL;

    AUTO_STRINGS struct strings words = multi_prog_command(&programs, rank);

    return strings_join(&words, "|");
}

TEST(a_file_of_programs_is_read_however_it_was_saved)
{
    static const char *const files[] = {
        "0 a\n1-2 b 'c d' %t:%o\n",
        "\xef\xbb\xbf# ranks\r\n\r\n 0\ta\r\n1,2 b c\\ d \\\r\n %t:%o",
        "0 a\r1,2 b 'c d' %t:%o\r* never",
    };

    for (size_t i = 0; i < LENGTH(files); i++) {
        AUTO_FREE char *command = command_of(files[i], 3, 2);

        check(text_equal(command, "b|c d|2:1"), "file %zu: %s", i,
              command ? command : error_text());
    }
    assert_null(command_of("0 a\n0-1 b", 2, 0));
    assert_error_has("line 2: rank 0 has a program already");
}

TEST(every_rank_of_an_accepted_file_has_a_program)
{
    static const char *const pieces[] = {"0 ", "1 ", "0-1 ", "* ", "x", "%t", "'",
                                         "\\", "\n", "\r\n", ",",  "#", " "};
    int accepted = 0;

    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 8);
        AUTO_FREE char *first = command_of(text, 2, 0);
        AUTO_FREE char *second = command_of(text, 2, 1);

        check(!first == !second, "%s", text);
        accepted += first != NULL;
    }
    assert_true(accepted > 100);
}

TEST(a_list_of_masks_gives_back_the_cpus_that_it_was_made_of)
{
    for (int round = 0; round < 500; round++) {
        uint64_t bits = random_bits() | 1;
        size_t times = 1 + random_below(3);
        AUTO_FREE char *text =
            text_format("verbose,mask_cpu:0x%llx*%zu,2", (unsigned long long)bits, times);
        struct bind_rule rule = {0};

        assert_int_equal(binding_parse_cpus(text, &rule), 0);
        assert_true(rule.is_verbose && rule.set_count == times + 1);
        for (size_t cpu = 0; cpu < 64; cpu++)
            assert_int_equal(!!CPU_ISSET(cpu, &rule.sets[times - 1]), bits >> cpu & 1);
        free(rule.sets);
    }
}

TEST(a_pmi_message_is_read_as_it_was_written_and_only_when_whole)
{
    static const char *const pieces[] = {"a", "=", ";a", " ", "\n", "0"};

    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *value = random_joined(pieces, LENGTH(pieces), 6);
        AUTO_STRINGS struct strings sent = strings_split("cmd=kvs-put", " ");
        AUTO_STRINGS struct strings got = {0};

        items_add(&sent, "value", value);

        AUTO_FREE char *text = pmi_message_format(2, &sent);
        size_t length = strlen(text);

        assert_int_equal(pmi_message_parse(2, text, random_below(length), &got), 0);
        assert_int_equal(pmi_message_parse(2, text, length, &got), length);
        assert_string_equal(items_text(&got, "value", "?"), value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(steps_that_do_not_overlap_never_have_more_than_their_job),
        CASE(a_file_of_programs_is_read_however_it_was_saved),
        CASE(every_rank_of_an_accepted_file_has_a_program),
        CASE(a_list_of_masks_gives_back_the_cpus_that_it_was_made_of),
        CASE(a_pmi_message_is_read_as_it_was_written_and_only_when_whole),
    };

    return RUN(tests);
}
