/* Sizes, durations and counts. */
#include "base/units.h"

#include "base/clock.h"
#include "support.h"

#include <inttypes.h>

#define LARGEST_SIZE (GIB * GIB)
#define CENTURY (36525 * DAY)

typedef int parser(const char *text, int64_t *value);

static void expect(parser *parse, const char *text, int64_t expected)
{
    int64_t value = -1;

    check(parse(text, &value) == 0, "%s", error_text());
    check(value == expected, "'%s' gave %" PRId64 ", not %" PRId64, text, value, expected);
}

static void expect_refusal(parser *parse, const char *text, const char *reason)
{
    int64_t value = -1;

    check(parse(text, &value) < 0 && value == -1, "'%s' gave %" PRId64, text, value);
    assert_error_has(text);
    assert_error_has(reason);
}

TEST(size_units_are_powers_of_1024_in_any_spelling)
{
    expect(size_parse, "7B", 7);
    expect(size_parse, "1k", 1024);
    expect(size_parse, "512M", 536870912);
    expect(size_parse, "4g", 4 * GIB);
    expect(size_parse, "4GB", 4 * GIB);
    expect(size_parse, "4GiB", 4 * GIB);
    expect(size_parse, "4gib", 4 * GIB);
    expect(size_parse, "1.5G", 1536 * MIB);
    expect(size_parse, "2T", 2048 * GIB);
    expect(size_parse, "010K", 10 * KIB);
}

TEST(malformed_sizes_are_refused)
{
    const char *const numbers[] = {"", "G", "-1G", "+1G", " 1G", "inf", "nan"};
    const char *const units[] = {"1X", "1 G", "1G ", "1GG", "1Gi", "1BB", "1e3M", "0x1G", "1,5G"};

    for (size_t i = 0; i < LENGTH(numbers); i++)
        expect_refusal(size_parse, numbers[i], "not a size");
    for (size_t i = 0; i < LENGTH(units); i++)
        expect_refusal(size_parse, units[i], "unknown unit");
}

TEST(durations_take_units_or_clock_form)
{
    expect(duration_parse, "500ms", 500);
    expect(duration_parse, "90s", 90000);
    expect(duration_parse, "1h30m", 5400000);
    expect(duration_parse, "1.5H", 5400000);
    expect(duration_parse, "2d", 172800000);
    expect(duration_parse, "1m1ms", 60001);
    expect(duration_parse, "01:02:03", 3723000);
    expect(duration_parse, "100:00:00", 100 * HOUR);
    expect(duration_parse, "2-23:59:59", 3 * DAY - SECOND);
}

TEST(malformed_durations_are_refused)
{
    const char *const texts[] = {"",        "s",        "-1s",        "1w",         "1h30",
                                 "30m1h",   "1s1s",     "1h 30m",     "10:00",      "1:2:3:4",
                                 "0:60:00", "0:00:60",  "1-24:00:00", "-1:00:00",   "1-",
                                 "::",      "1:00:00s", "1.5:00:00",  "1-2-3:00:00"};

    for (size_t i = 0; i < LENGTH(texts); i++)
        expect_refusal(duration_parse, texts[i], "not a duration");
}

TEST(only_zero_needs_no_unit)
{
    expect(size_parse, "0", 0);
    expect(duration_parse, "0", 0);
    expect_refusal(size_parse, "512", "such as 512M");
    expect_refusal(duration_parse, "90", "such as 90s");
}

TEST(a_tiny_amount_does_not_become_no_limit)
{
    expect(size_parse, "0.0000001K", 1);
    expect(duration_parse, "0.0001s", 1);
    expect(thousandths_parse, "0.0001", 1);
}

TEST(amounts_past_the_largest_are_refused_and_do_not_wrap)
{
    expect(size_parse, "1024P", LARGEST_SIZE);
    expect_refusal(size_parse, "1025P", "too large");
    expect_refusal(size_parse, "18446744073709551617B", "too large");
    expect(duration_parse, "36525d", CENTURY);
    expect_refusal(duration_parse, "36525d1ms", "too long");
    expect_refusal(duration_parse, "18446744073709551617:00:00", "too long");
    expect(count_parse, "4294967295", UINT32_MAX);
    expect_refusal(count_parse, "4294967296", "too large");
    expect_refusal(thousandths_parse, "18446744073709551617", "too large");
}

TEST(counts_are_plain_decimal_digits)
{
    const char *const texts[] = {"", "-1", "+1", "1.0", "1k", " 1", "1 ", "0x10", "1e3"};

    expect(count_parse, "0", 0);
    expect(count_parse, "010", 10);
    for (size_t i = 0; i < LENGTH(texts); i++)
        expect_refusal(count_parse, texts[i], "not a whole number");
}

TEST(thousandths_are_exact)
{
    expect(thousandths_parse, "2", 2000);
    expect_refusal(thousandths_parse, "1.5x", "not a number");
    for (int value = 0; value < 5000; value++) {
        AUTO_FREE char *text = text_format("%d.%03d", value / 1000, value % 1000);

        expect(thousandths_parse, text, value);
    }
}

TEST(amounts_are_shown_in_their_largest_unit)
{
    assert_string_equal(size_format(0).text, "0B");
    assert_string_equal(size_format(1023).text, "1023B");
    assert_string_equal(size_format(KIB).text, "1K");
    assert_string_equal(size_format(1536 * MIB).text, "1.5G");
    assert_string_equal(size_format(LARGEST_SIZE).text, "1024P");
    assert_string_equal(duration_format(0).text, "0s");
    assert_string_equal(duration_format(90 * MINUTE).text, "1h30m");
    assert_string_equal(duration_format(DAY + 1).text, "1d1ms");
}

TEST(a_shown_duration_reads_back_exactly)
{
    for (int round = 0; round < 10000; round++) {
        int64_t duration = (int64_t)(random_bits() % CENTURY);

        duration >>= (int)random_below(42);
        expect(duration_parse, duration_format(duration).text, duration);
    }
}

TEST(a_shown_size_reads_back_within_its_rounding)
{
    for (int round = 0; round < 10000; round++) {
        int64_t size = (int64_t)(random_bits() % LARGEST_SIZE);
        int64_t back = -1;

        size >>= (int)random_below(60);
        check(size_parse(size_format(size).text, &back) == 0, "%s", error_text());
        check(llabs(back - size) <= size / 19, "%" PRId64 " became %" PRId64, size, back);
    }
}

TEST(any_text_is_refused_or_gives_a_value_in_range)
{
    const char *const pieces[] = {"0", "1", "59", "99999999", ".",  ":", "-", "d",
                                  "h", "m", "s",  "P",        "iB", "k", " ", "\xff"};
    parser *const parsers[] = {size_parse, duration_parse, count_parse, thousandths_parse};
    const int64_t largest[] = {LARGEST_SIZE, CENTURY, UINT32_MAX, 1000000000};

    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 7);

        for (size_t i = 0; i < LENGTH(parsers); i++) {
            int64_t value = -1;
            bool accepted = parsers[i](text, &value) == 0;

            check(accepted ? value >= 0 && value <= largest[i] : value == -1, "'%s'", text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(size_units_are_powers_of_1024_in_any_spelling),
        CASE(malformed_sizes_are_refused),
        CASE(durations_take_units_or_clock_form),
        CASE(malformed_durations_are_refused),
        CASE(only_zero_needs_no_unit),
        CASE(a_tiny_amount_does_not_become_no_limit),
        CASE(amounts_past_the_largest_are_refused_and_do_not_wrap),
        CASE(counts_are_plain_decimal_digits),
        CASE(thousandths_are_exact),
        CASE(amounts_are_shown_in_their_largest_unit),
        CASE(a_shown_duration_reads_back_exactly),
        CASE(a_shown_size_reads_back_within_its_rounding),
        CASE(any_text_is_refused_or_gives_a_value_in_range),
    };

    return RUN(tests);
}
