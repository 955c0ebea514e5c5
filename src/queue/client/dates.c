#include "queue/client/dates.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define UNSAID (-1)
#define MOST_DIGITS 11
#define FARTHEST (1000 * (365 * DAY))

/* What a text has said so far. Months count from 1, and years from 0. */
struct moment {
    int year, month, day;
    int hour, minute, second;
};

static bool skip(const char **at, const char *word)
{
    bool is_there = strncasecmp(*at, word, strlen(word)) == 0;

    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static void skip_blanks(const char **at)
{
    *at += strspn(*at, " \t");
}

/* UNSAID if there are fewer than `least` digits. */
static int64_t read_digits(const char **at, int least, int most)
{
    int64_t number = 0;
    int count = 0;

    for (; count < most && isdigit((unsigned char)**at); count++)
        number = number * 10 + *(*at)++ - '0';
    return count < least ? UNSAID : number;
}

static bool read_field(const char **at, int least_digits, int low, int high, int *field)
{
    *field = (int)read_digits(at, least_digits, 2);
    return *field >= low && *field <= high;
}

static bool read_clock(const char **at, struct moment *moment)
{
    moment->second = 0;
    if (!read_field(at, 1, 0, 23, &moment->hour) || !skip(at, ":") ||
        !read_field(at, 2, 0, 59, &moment->minute) ||
        (skip(at, ":") && !read_field(at, 2, 0, 59, &moment->second)))
        return false;
    skip_blanks(at);

    bool is_afternoon = skip(at, "pm");

    if (!is_afternoon && !skip(at, "am"))
        return true;
    if (moment->hour > 12)
        return false;
    moment->hour = moment->hour % 12 + (is_afternoon ? 12 : 0);
    return true;
}

static bool read_iso_date(const char **at, struct moment *moment)
{
    moment->year = (int)read_digits(at, 4, 4);
    return skip(at, "-") && read_field(at, 2, 1, 12, &moment->month) && skip(at, "-") &&
           read_field(at, 1, 1, 31, &moment->day);
}

static bool read_american_date(const char **at, struct moment *moment)
{
    if (!read_field(at, 1, 1, 12, &moment->month))
        return false;
    *at += **at == '.' || **at == '/';
    if (!read_field(at, 1, 1, 31, &moment->day))
        return false;
    *at += **at == '.' || **at == '/';
    if (!isdigit((unsigned char)**at))
        return true;
    if (!read_field(at, 2, 0, 99, &moment->year))
        return false;
    moment->year += 2000;
    return true;
}

static struct moment moment_at(int64_t calendar)
{
    struct tm parts = {0};

    localtime_r(&(time_t){calendar / SECOND}, &parts);
    return (struct moment){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                           parts.tm_hour,        parts.tm_min,     parts.tm_sec};
}

/* A day past the month's end is one of the next month. */
static int64_t calendar_of(struct moment moment)
{
    struct tm parts = {.tm_year = moment.year - 1900,
                       .tm_mon = moment.month - 1,
                       .tm_mday = moment.day,
                       .tm_hour = moment.hour,
                       .tm_min = moment.minute,
                       .tm_sec = moment.second,
                       .tm_isdst = -1};

    return mktime(&parts) * SECOND;
}

static void set_day(struct moment *moment, struct moment today, int days_later)
{
    moment->year = today.year;
    moment->month = today.month;
    moment->day = today.day + days_later;
}

static bool read_word(const char **at, struct moment today, struct moment *moment)
{
    static const struct {
        const char *name;
        int hour;
    } hours[] = {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    bool is_tomorrow = skip(at, "tomorrow");

    if (is_tomorrow || skip(at, "today")) {
        set_day(moment, today, is_tomorrow);
        return true;
    }
    for (size_t i = 0; i < LENGTH(hours); i++) {
        if (skip(at, hours[i].name)) {
            moment->hour = hours[i].hour;
            moment->minute = moment->second = 0;
            return true;
        }
    }
    return false;
}

static bool read_part(const char **at, struct moment today, struct moment *moment)
{
    size_t digits = strspn(*at, "0123456789");

    if (read_word(at, today, moment))
        return true;
    /* In a date such as 05/17-09:30, the dash has only two digits before it. */
    if (digits == 4 && (*at)[4] == '-' && strspn(*at + 5, "0123456789") == 2 && (*at)[7] == '-')
        return read_iso_date(at, moment);
    if (digits)
        return (*at)[digits] == ':' ? read_clock(at, moment) : read_american_date(at, moment);
    return strchr(" \t-T", *(*at)++);
}

static int64_t complete(struct moment moment, int64_t now, enum leaning leaning)
{
    struct moment today = moment_at(now);

    if (moment.hour == UNSAID)
        moment.hour = 0;
    if (moment.month == UNSAID) {
        set_day(&moment, today, 0);
        moment.day += leaning == TO_FUTURE && calendar_of(moment) <= now;
    } else if (moment.year == UNSAID) {
        moment.year = today.year;
        if (leaning == TO_FUTURE)
            moment.year += calendar_of(moment) <= now;
        else
            moment.year -= moment.month > today.month;
    }
    return calendar_of(moment);
}

static bool read_absolute(const char *at, int64_t now, enum leaning leaning, int64_t *calendar)
{
    struct moment moment = {.year = UNSAID, .month = UNSAID, .hour = UNSAID};
    struct moment today = moment_at(now);

    while (*at)
        if (!read_part(&at, today, &moment))
            return false;
    if (moment.month == UNSAID && moment.hour == UNSAID)
        return false;
    *calendar = complete(moment, now, leaning);
    return true;
}

static int64_t read_unit(const char **at)
{
    static const struct {
        const char *name;
        int64_t length;
    } units[] = {
        {"second", SECOND}, {"minute", MINUTE}, {"hour", HOUR}, {"day", DAY}, {"week", 7 * DAY}};

    for (size_t i = 0; i < LENGTH(units); i++) {
        if (skip(at, units[i].name)) {
            skip(at, "s");
            return units[i].length;
        }
    }
    return SECOND;
}

/* What follows "now". */
static bool read_relative(const char *at, int64_t now, int64_t *calendar)
{
    skip_blanks(&at);
    *calendar = now;
    if (*at != '+' && *at != '-')
        return !*at;

    int64_t sign = *at++ == '+' ? 1 : -1;

    skip_blanks(&at);

    int64_t count = read_digits(&at, 1, MOST_DIGITS);

    skip_blanks(&at);

    int64_t unit = read_unit(&at);

    if (count == UNSAID || *at || count > FARTHEST / unit)
        return false;
    *calendar += sign * count * unit;
    return true;
}

int slurm_date_parse(const char *text, int64_t now, enum leaning leaning, int64_t *calendar)
{
    const char *at = text;
    bool is_valid = false;

    if (skip(&at, "now")) {
        is_valid = read_relative(at, now, calendar);
    } else if (skip(&at, "uts")) {
        *calendar = read_digits(&at, 1, MOST_DIGITS) * SECOND;
        is_valid = !*at;
    } else {
        is_valid = read_absolute(at, now, leaning, calendar);
    }
    if (is_valid && *calendar >= 0)
        return 0;
    return fail("Invalid time specification '%.40s'; write 2031-05-17T09:30, 16:00 or %s", text,
                leaning == TO_PAST ? "now-7days" : "now+1hour");
}
