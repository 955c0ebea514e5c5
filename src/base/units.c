#include "base/units.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LARGEST_SIZE (INT64_C(1) << 60)
#define LONGEST_DURATION (36525 * DAY)

static const char size_letters[] = "BKMGTP";

static const struct {
    const char *suffix;
    int64_t length;
} time_units[] = {{"d", DAY}, {"h", HOUR}, {"m", MINUTE}, {"s", SECOND}, {"ms", 1}};

/* Reads digits with an optional fraction. Unlike strtod: no sign, exponent, hex or locale. */
static bool read_number(const char **cursor, long double *number)
{
    const char *at = *cursor;
    long double digits = 0;
    long double divisor = 1;
    int count = 0;

    for (; isdigit((unsigned char)*at); at++, count++)
        digits = digits * 10 + (*at - '0');
    if (*at == '.' && isdigit((unsigned char)at[1])) {
        for (at++; isdigit((unsigned char)*at); at++, count++) {
            digits = digits * 10 + (*at - '0');
            divisor *= 10;
        }
    }
    *cursor = at;
    *number = digits / divisor;
    return count > 0 && count < 200;
}

/* Zero means "no limit" to most callers, so a tiny amount must not round to it. */
static int64_t round_keeping_nonzero(long double number)
{
    return number > 0 && number < 1 ? 1 : (int64_t)(number + 0.5L);
}

int size_parse(const char *text, int64_t *bytes)
{
    const char *at = text;
    long double number = 0;

    if (!read_number(&at, &number))
        return fail("'%s' is not a size; write it like 512M or 1.5G", text);
    if (!*at && number != 0)
        return fail("'%s' needs a unit, such as %sM or %sG", text, text, text);
    if (*at) {
        const char *letter = strchr(size_letters, toupper((unsigned char)*at));
        bool multiple = letter && letter != size_letters;

        if (!letter ||
            (at[1] && !(multiple && (!strcasecmp(at + 1, "b") || !strcasecmp(at + 1, "ib")))))
            return fail("'%s' has an unknown unit; use B, K, M, G, T or P", text);
        number *= (long double)(INT64_C(1) << 10 * (letter - size_letters));
    }
    if (number > (long double)LARGEST_SIZE)
        return fail("'%s' is too large; the most is 1024P", text);
    *bytes = round_keeping_nonzero(number);
    return 0;
}

static bool read_field(const char **cursor, char terminator, long double *number)
{
    size_t digits = strspn(*cursor, "0123456789");

    if ((*cursor)[digits] != terminator || !read_number(cursor, number))
        return false;
    *cursor += terminator != '\0';
    return true;
}

static bool read_clock_form(const char *at, long double *total)
{
    long double days = 0;
    long double hours = 0;
    long double minutes = 0;
    long double seconds = 0;
    bool has_days = strchr(at, '-');

    if ((has_days && !read_field(&at, '-', &days)) || !read_field(&at, ':', &hours) ||
        !read_field(&at, ':', &minutes) || !read_field(&at, '\0', &seconds))
        return false;
    *total = days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND;
    return minutes < 60 && seconds < 60 && (!has_days || hours < 24);
}

/* Each unit may appear once, largest first. */
static bool read_unit_form(const char *at, long double *total)
{
    size_t unit = 0;

    do {
        long double number = 0;
        size_t length = 0;

        if (!read_number(&at, &number))
            return false;
        while (isalpha((unsigned char)at[length]))
            length++;
        while (unit < LENGTH(time_units) && (strlen(time_units[unit].suffix) != length ||
                                             strncasecmp(at, time_units[unit].suffix, length) != 0))
            unit++;
        if (unit == LENGTH(time_units))
            return false;
        *total += number * (long double)time_units[unit++].length;
        at += length;
    } while (*at);
    return true;
}

int duration_parse(const char *text, int64_t *milliseconds)
{
    const char *at = text;
    long double total = 0;

    if (read_number(&at, &total) && !*at) {
        if (total != 0)
            return fail("'%s' needs a unit, such as %ss or %sm", text, text, text);
    } else {
        total = 0;
        if (!(strchr(text, ':') ? read_clock_form(text, &total) : read_unit_form(text, &total)))
            return fail("'%s' is not a duration; write it like 90s, 1h30m or HH:MM:SS", text);
    }
    if (total > (long double)LONGEST_DURATION)
        return fail("'%s' is too long; the most is 100 years", text);
    *milliseconds = round_keeping_nonzero(total);
    return 0;
}

int count_parse(const char *text, int64_t *count)
{
    const char *at = text;
    long double number = 0;

    if (!read_field(&at, '\0', &number))
        return fail("'%s' is not a whole number", text);
    if (number > UINT32_MAX)
        return fail("'%s' is too large", text);
    *count = (int64_t)number;
    return 0;
}

int64_t number_read(const char *text, char **end)
{
    int64_t number = strtoll(text, end, 10);

    return MAX(-LARGEST_SIZE, MIN(number, LARGEST_SIZE));
}

int thousandths_parse(const char *text, int64_t *thousandths)
{
    const char *at = text;
    long double number = 0;

    if (!read_number(&at, &number) || *at)
        return fail("'%s' is not a number", text);
    if (number > 1000000)
        return fail("'%s' is too large", text);
    *thousandths = round_keeping_nonzero(number * 1000);
    return 0;
}

struct quantity size_format(int64_t bytes)
{
    struct quantity size;
    int power = 0;

    while (size_letters[power + 1] && bytes >> 10 * (power + 1) > 0)
        power++;

    int64_t unit = INT64_C(1) << 10 * power;

    snprintf(size.text, sizeof size.text, "%.*f%c", bytes % unit != 0, (double)bytes / (double)unit,
             size_letters[power]);
    return size;
}

struct quantity duration_format(int64_t milliseconds)
{
    struct quantity duration = {"0s"};
    size_t used = 0;

    for (size_t i = 0; i < LENGTH(time_units); i++) {
        int64_t count = milliseconds / time_units[i].length;

        if (count > 0)
            used += (size_t)snprintf(duration.text + used, sizeof duration.text - used,
                                     "%" PRId64 "%s", count, time_units[i].suffix);
        milliseconds %= time_units[i].length;
    }
    return duration;
}

struct quantity duration_round(int64_t milliseconds)
{
    int64_t step = milliseconds < HOUR ? SECOND : MINUTE;
    struct quantity duration;

    if (milliseconds < SECOND)
        return duration_format(milliseconds);
    if (milliseconds >= MINUTE)
        return duration_format(milliseconds / step * step);
    snprintf(duration.text, sizeof duration.text, "%.3gs", (double)milliseconds / SECOND);
    return duration;
}

int megabytes_parse(const char *text, int64_t *bytes)
{
    bool is_bare = *text && isdigit((unsigned char)text[strlen(text) - 1]);
    AUTO_FREE char *with_unit = text_format("%s%s", text, is_bare ? "M" : "");

    return size_parse(with_unit, bytes);
}

int minutes_parse(const char *text, int64_t *milliseconds)
{
    static const int64_t units[][4] = {
        {MINUTE}, {MINUTE, SECOND}, {HOUR, MINUTE, SECOND}, {DAY, HOUR, MINUTE, SECOND}};
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    size_t days = strcspn(text, "-");
    size_t count = 1;

    *milliseconds = 0;
    if (text_equal(text, "-1") || strcasecmp(text, "unlimited") == 0 ||
        strcasecmp(text, "infinite") == 0)
        return 0;
    for (const char *at = text; *at; at++)
        count += *at == ':';
    if (count > 3 || (text[days] && (days > strcspn(text, ":") || strchr(text + days + 1, '-'))))
        return fail("'%.40s' is not a time, such as 90 or 1:30:00", text);
    for (const int64_t *unit = units[text[days] ? 3 : count - 1]; rest; unit++) {
        int64_t number = 0;

        if (count_parse(strsep(&rest, ":-"), &number) < 0 || number > 1000000)
            return fail("'%.40s' is not a time, such as 90 or 1:30:00", text);
        *milliseconds += number * *unit;
    }
    return 0;
}
