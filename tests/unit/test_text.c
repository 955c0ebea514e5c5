/* UTF-8, printable text, suggestions and lists of strings. */
#include "support.h"

#include <ctype.h>

/* Also encodes what UTF-8 forbids: surrogates, numbers past U+10FFFF and overlong forms. */
static void encode(unsigned point, size_t length, char text[5])
{
    static const unsigned leads[] = {0, 0, 0xc0, 0xe0, 0xf0};

    text[length] = '\0';
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        text[i] = (char)(0x80 | (point & 0x3f));
    text[0] = (char)(leads[length] | point);
}

static size_t shortest_length(unsigned point)
{
    return point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

TEST(utf8_is_exactly_the_shortest_forms_of_scalar_values)
{
    for (unsigned point = 1; point < 1U << 21; point++) {
        bool scalar = point < 0xd800 || (point > 0xdfff && point <= 0x10ffff);

        for (size_t length = shortest_length(point); length <= 4; length++) {
            bool valid = scalar && length == shortest_length(point);
            char text[5];

            encode(point, length, text);
            check(text_utf8_length(text) == (valid ? length : 0), "U+%X in %zu", point, length);
        }
    }
}

TEST(a_cut_or_stray_sequence_is_not_utf8)
{
    const char *const texts[] = {"\x80",      "\xbf\xbf",     "\xc3",     "\xe2\x82",
                                 "\xe2\x82z", "\xf0\x9d\x84", "\xc3\xc3", "\xf8\x90\x80\x80\x80"};

    for (size_t i = 0; i < LENGTH(texts); i++)
        check(text_utf8_length(texts[i]) == 0, "%s", texts[i]);
}

static void expect_printable(const char *text, const char *expected)
{
    AUTO_FREE char *printable = text_printable(text);

    assert_string_equal(printable, expected);
}

TEST(printable_text_keeps_letters_of_any_script)
{
    expect_printable("", "");
    expect_printable("a b~ £é€𝄞", "a b~ £é€𝄞");
}

TEST(printable_text_escapes_controls_and_broken_bytes)
{
    expect_printable("\x1b[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f");
    expect_printable("\xc2\x9b", "\\xc2\\x9b");
    expect_printable("\xffé\xe2\x82", "\\xffé\\xe2\\x82");
}

TEST(any_bytes_become_utf8_without_controls)
{
    for (int round = 0; round < 10000; round++) {
        AUTO_FREE char *text = random_text(24);
        AUTO_FREE char *printable = text_printable(text);

        for (const char *at = printable; *at; at += text_utf8_length(at)) {
            const unsigned char *bytes = (const unsigned char *)at;

            check(text_utf8_length(at) > 0 && !iscntrl(bytes[0]), "%s", text);
            check(bytes[0] != 0xc2 || bytes[1] >= 0xa0, "%s", text);
        }
        expect_printable(printable, printable);
    }
}

static struct suggestion suggest(const char *typed)
{
    static const char *const known[] = {"mem", "time", "cpus", "gpus", "scratch", "BasePath"};
    struct suggestion suggestion = {.typed = typed};

    for (size_t i = 0; i < LENGTH(known); i++)
        suggestion_offer(&suggestion, known[i]);
    return suggestion;
}

static void expect_suggestion(const char *typed, const char *expected)
{
    const char *best = suggest(typed).best;

    check(text_equal(best, expected), "'%s' gave %s", typed, best ? best : "nothing");
}

TEST(a_slip_suggests_the_nearest_word)
{
    expect_suggestion("scrach", "scratch");
    expect_suggestion("sccratch", "scratch");
    expect_suggestion("tine", "time");
    expect_suggestion("gpsu", "gpus");
    expect_suggestion("basepth", "BasePath");
}

TEST(a_longer_or_shorter_form_suggests_the_word)
{
    expect_suggestion("memory", "mem");
    expect_suggestion("scr", "scratch");
}

TEST(a_distant_word_suggests_nothing)
{
    char long_word[500] = "";

    memset(long_word, 'x', sizeof long_word - 1);
    expect_suggestion("", NULL);
    expect_suggestion("partition", NULL);
    expect_suggestion(long_word, NULL);
}

TEST(letter_case_does_not_change_a_suggestion)
{
    expect_suggestion("SCRACH", "scratch");
    expect_suggestion("pgus", "gpus");
    expect_suggestion("PGUS", "gpus");
}

TEST(advice_is_added_only_when_a_word_is_near)
{
    struct suggestion near = suggest("tine");
    struct suggestion far = suggest("partition");

    error_set(0, "unknown option");
    assert_int_equal(suggestion_advise(&far, "--"), -1);
    assert_string_equal(error_text(), "unknown option");
    assert_int_equal(suggestion_advise(&near, "--"), -1);
    assert_string_equal(error_text(), "unknown option; did you mean --time?");
}

TEST(a_word_matches_only_a_whole_item)
{
    assert_true(text_has_word("cpuset,cpu memory", ", ", "cpu"));
    assert_true(text_has_word("cpuset,cpu memory", ", ", "memory"));
    assert_false(text_has_word("cpuset,cpuacct", ",", "cpu"));
    assert_false(text_has_word("cpu", ",", "cpuset"));
}

TEST(splitting_drops_empty_items)
{
    AUTO_STRINGS struct strings list = strings_split(",a,, b c,", ", ");
    AUTO_FREE char *joined = strings_join(&list, "--");

    assert_string_equal(joined, "a--b--c");
}

TEST(sorting_orders_numbers_by_value)
{
    AUTO_STRINGS struct strings list = strings_split("job10 job9 a job100", " ");

    strings_sort(&list);

    AUTO_FREE char *joined = strings_join(&list, " ");

    assert_string_equal(joined, "a job9 job10 job100");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(utf8_is_exactly_the_shortest_forms_of_scalar_values),
        CASE(a_cut_or_stray_sequence_is_not_utf8),
        CASE(printable_text_keeps_letters_of_any_script),
        CASE(printable_text_escapes_controls_and_broken_bytes),
        CASE(any_bytes_become_utf8_without_controls),
        CASE(a_slip_suggests_the_nearest_word),
        CASE(a_longer_or_shorter_form_suggests_the_word),
        CASE(a_distant_word_suggests_nothing),
        CASE(letter_case_does_not_change_a_suggestion),
        CASE(advice_is_added_only_when_a_word_is_near),
        CASE(a_word_matches_only_a_whole_item),
        CASE(splitting_drops_empty_items),
        CASE(sorting_orders_numbers_by_value),
    };

    return RUN(tests);
}
