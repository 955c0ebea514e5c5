/* The table of fields, the formats that choose from it, and lists of nodes. */
#include "base/clock.h"
#include "base/items.h"
#include "base/units.h"
#include "config/hostlist.h"
#include "queue/compat/views/format.h"
#include "queue/compat/views/gathering.h"
#include "queue/compat/views/hostnames.h"
#include "queue/compat/views/record.h"
#include "queue/model/array.h"
#include "support.h"

TEST(no_view_has_a_name_or_a_letter_twice)
{
    for (enum view view = VIEW_SQUEUE; view <= VIEW_SHOW_CONFIG; view++) {
        AUTO_FREE struct term *terms = fields_of_view(view);

        for (const struct term *term = terms; term->field; term++) {
            const struct spelling *spelling = term->spelling;
            struct term found;

            check(field_by_name(view, spelling->name, &found) == 0 && found.spelling == spelling,
                  "%s", spelling->name);
            check(!spelling->letter || (field_by_letter(view, spelling->letter, &found) == 0 &&
                                        found.spelling == spelling),
                  "%s", spelling->name);
        }
    }
}

TEST(the_layouts_of_scontrol_name_only_fields)
{
    for (enum view view = VIEW_SHOW_JOB; view <= VIEW_SHOW_PARTITION; view++) {
        struct record_layout layout;

        check(record_layout_open(&layout, view, false, true) == 0, "%s", error_text());
        record_layout_free(&layout);
    }
}

TEST(every_field_keeps_a_users_text_harmless)
{
    static const char *const keys[] = {"name",    "partition", "account",     "comment", "command",
                                       "gres",    "features",  "qos",         "tasks",   "nice",
                                       "output",  "work_dir",  "mem_per_cpu", "drain",   "note",
                                       "started", "step",      "mail_type",   "devices"};

    for (int round = 0; round < 30; round++) {
        AUTO_STRINGS struct strings row = {0};

        for (size_t i = 0; i < LENGTH(keys); i++) {
            AUTO_FREE char *text = random_text(12);

            items_add(&row, keys[i], random_one_in(4) ? NULL : text);
        }
        for (enum view view = VIEW_SQUEUE; view <= VIEW_SHOW_CONFIG; view++) {
            AUTO_FREE struct term *terms = fields_of_view(view);

            for (const struct term *term = terms; term->field; term++) {
                AUTO_FREE char *text = field_text(*term, &row, &(struct style){view});
                AUTO_FREE char *again = text_printable(text);

                check(text_equal(text, again), "%s", term->spelling->name);
            }
        }
    }
}

TEST(values_are_written_as_each_command_of_slurm_does)
{
    static const struct {
        struct value value;
        struct style style;
        const char *text;
    } cases[] = {
        {{VALUE_BYTES, 1234 * KIB + 5}, {VIEW_SACCT}, "1234K"},
        {{VALUE_BYTES, 1536 * KIB}, {VIEW_SACCT}, "1.50M"},
        {{VALUE_BYTES, 1234 * KIB}, {VIEW_SACCT, 'M'}, "1.21M"},
        {{VALUE_BYTES, 2 * MIB}, {VIEW_SACCT, 0, true}, "2097152"},
        {{VALUE_BYTES, 0}, {VIEW_SACCT, 'G'}, "0"},
        {{VALUE_MEGABYTES, 2 * GIB}, {VIEW_SACCT, 'K'}, "2097152K"},
        {{VALUE_MEGABYTES, 1}, {VIEW_SQUEUE}, "1M"},
        {{VALUE_SPAN, HOUR + SECOND}, {VIEW_SQUEUE}, "1:00:01"},
        {{VALUE_SPAN, HOUR + SECOND}, {VIEW_SACCT}, "01:00:01"},
        {{VALUE_SPAN, -SECOND}, {VIEW_SQUEUE}, "0:00"},
        {{VALUE_CPU_TIME, 61005}, {VIEW_SACCT}, "01:01.005"},
        {{VALUE_CPU_TIME, 61000}, {VIEW_SACCT}, "00:01:01"},
        {{VALUE_CPU_TIME, DAY + 5}, {VIEW_SACCT}, "1-00:00:00"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_FREE char *text = value_write(&cases[i].value, &cases[i].style);

        assert_string_equal(text, cases[i].text);
    }
}

TEST(a_column_has_its_width_in_either_grammar_and_cuts_no_character)
{
    for (int round = 0; round < 300; round++) {
        AUTO_FREE char *name = random_text(20);
        AUTO_STRINGS struct strings row = {0};
        size_t width = 1 + random_below(30);
        const char *side = random_one_in(2) ? "." : "";
        AUTO_FREE char *letters = text_format("%%%s%zuj|", side, width);
        AUTO_FREE char *names = text_format("name:%s%zu|", side, width);
        AUTO_FORMAT struct format one = {{VIEW_SQUEUE}};
        AUTO_FORMAT struct format other = {{VIEW_SQUEUE}};

        items_add(&row, "name", name);
        assert_int_equal(format_parse_letters(letters, &one), 0);
        assert_int_equal(format_parse_names(names, &other), 0);

        AUTO_FREE char *line = format_line(&one, &row);
        AUTO_FREE char *same = format_line(&other, &row);
        AUTO_FREE char *safe = text_printable(line);

        assert_int_equal(strlen(line), width + 1);
        assert_string_equal(line, same);
        assert_string_equal(line, safe);
    }
}

TEST(any_format_is_taken_within_the_limits_or_refused)
{
    static const char *const pieces[] = {"%", ".", "9", "99999999999", "j",    "-",
                                         ":", ",", " ", "name",        "%all", "state"};
    static const struct {
        int (*parse)(const char *text, struct format *format);
        enum view view;
    } grammars[] = {{format_parse_letters, VIEW_SQUEUE},
                    {format_parse_names, VIEW_SQUEUE},
                    {format_parse_list, VIEW_SACCT}};

    for (int round = 0; round < 3000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 5);
        size_t which = random_below(LENGTH(grammars));
        AUTO_FORMAT struct format format = {{grammars[which].view}};

        error_set(0, "%s", "");
        if (grammars[which].parse(text, &format) < 0)
            check(*error_text(), "%s", text);
        for (size_t i = 0; i < format.count; i++)
            check(format.columns[i].width >= 0 && format.columns[i].width <= WIDEST_COLUMN, "%s",
                  text);
    }
}

static void keep_indexes(const struct strings *job, void *context)
{
    text_replace(context, text_copy(items_text(job, "gathered", "")));
}

TEST(gathered_tasks_read_back_as_the_same_array)
{
    for (int round = 0; round < 300; round++) {
        AUTO_FREE char *text = NULL;
        AUTO_IDS struct ids tasks = {0};
        AUTO_ARRAY struct array array = {0};
        struct gathering gathering = {keep_indexes, &text};
        size_t stride = random_below(4);

        for (size_t task = random_below(5), left = 1 + random_below(12); left--;
             task += stride ? stride : 1 + random_below(3)) {
            AUTO_STRINGS struct strings job = strings_split("array=1 state=PENDING", " ");

            items_add_number(&job, "task", (int64_t)task);
            ids_add(&tasks, (int64_t)task);
            gathering_add(&job, &gathering);
        }
        gathering_flush(&gathering);
        check(array_parse(text, &array) == 0 && array.count == tasks.count, "%s", text);
        assert_memory_equal(array.indexes, tasks.items, tasks.count * sizeof *tasks.items);
    }
}

TEST(names_come_back_from_their_list)
{
    static const char *const stems[] = {"n", "gpu", "r1n", "", "x-"};

    for (int round = 0; round < 500; round++) {
        AUTO_STRINGS struct strings names = {0};
        AUTO_STRINGS struct strings again = {0};
        const char *stem = "n";

        for (size_t number = random_below(100), left = 1 + random_below(10); left--;
             number += random_below(3)) {
            stem = random_one_in(4) ? RANDOM_ITEM(stems) : stem;
            strings_add(&names, random_one_in(9)
                                    ? text_copy("login")
                                    : text_format("%s%0*zu", stem, random_one_in(5) * 3, number));
        }

        AUTO_FREE char *list = hostnames_compress(&names);

        check(hostnames_expand(list, &again) == 0 && again.count == names.count, "%s", list);
        for (size_t i = 0; i < names.count; i++)
            check(text_equal(names.items[i], again.items[i]) &&
                      hostlist_contains(list, names.items[i]) == 1,
                  "%s", list);
    }
}

TEST(a_list_of_nodes_that_is_too_long_or_malformed_is_refused)
{
    static const char *const lists[] = {"n[0-999999999999]", "a[1-999]b[1-999]", "n[", "n[3-1]"};

    for (size_t i = 0; i < LENGTH(lists); i++) {
        AUTO_STRINGS struct strings names = {0};

        check(hostnames_expand(lists[i], &names) < 0, "%s", lists[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(no_view_has_a_name_or_a_letter_twice),
        CASE(the_layouts_of_scontrol_name_only_fields),
        CASE(every_field_keeps_a_users_text_harmless),
        CASE(values_are_written_as_each_command_of_slurm_does),
        CASE(a_column_has_its_width_in_either_grammar_and_cuts_no_character),
        CASE(any_format_is_taken_within_the_limits_or_refused),
        CASE(gathered_tasks_read_back_as_the_same_array),
        CASE(names_come_back_from_their_list),
        CASE(a_list_of_nodes_that_is_too_long_or_malformed_is_refused),
    };

    return RUN(tests);
}
