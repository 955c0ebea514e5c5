#include "queue/compat/views/value.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

struct value value_owning(char *text)
{
    return (struct value){text ? VALUE_TEXT : VALUE_MISSING, .text = text};
}

struct value value_text(const char *text)
{
    return value_owning(text_copy_or_null(text));
}

struct value value_of(enum value_kind kind, int64_t number)
{
    return (struct value){kind, number};
}

void value_free(struct value *value)
{
    free_pointer(&value->text);
}

/* A time that is not known is still to come. */
static int64_t rank(const struct value *value)
{
    if (value->kind == VALUE_DATE)
        return value->number ? value->number / SECOND : NEVER;
    return value->kind == VALUE_SPAN ? value->number / SECOND : value->number;
}

int value_compare(const struct value *a, const struct value *b)
{
    if (rank(a) != rank(b))
        return rank(a) < rank(b) ? -1 : 1;
    return strcmp(a->text ? a->text : "", b->text ? b->text : "");
}

static bool is_accounting(enum view view)
{
    return view == VIEW_SACCT || view == VIEW_SSTAT;
}

static bool is_terse(enum view view)
{
    return view == VIEW_SQUEUE || view == VIEW_SQUEUE_STEPS || view == VIEW_SINFO;
}

/* Slurm moves to a larger unit only for whole and half ones: 1.50G, but 1500M. */
static char *write_size(int64_t bytes, char least_unit, const struct style *style)
{
    static const char units[] = " KMGTP";
    const char *unit = strchr(units, style->unit ? style->unit : least_unit);
    double amount = (double)bytes / (double)(INT64_C(1) << 10 * (unit - units));

    while (!style->unit && !style->keeps_unit && unit[1] && amount >= 1024 &&
           (uint64_t)amount % 512 == 0) {
        amount /= 1024;
        unit++;
    }
    return text_format("%.*f%.*s", amount == (double)(uint64_t)amount ? 0 : 2, amount,
                       bytes && *unit != ' ', unit);
}

static char *write_megabytes(int64_t bytes, const struct style *style)
{
    return write_size(roundup(MIN(MAX(bytes, 0), INT64_MAX - MIB), MIB), 'M', style);
}

static char *write_tres(const struct value *value, const struct style *style)
{
    const char *place = strstr(value->text, "mem=");
    AUTO_FREE char *size = write_megabytes(value->number, style);

    if (!place)
        return text_copy(value->text);
    place += strlen("mem=");
    return text_format("%.*s%s%s", (int)(place - value->text), value->text, size, place);
}

static char *write_span(int64_t span, bool is_short)
{
    int hours = (int)(span % DAY / HOUR);
    int minutes = (int)(span % HOUR / MINUTE);
    int seconds = (int)(span % MINUTE / SECOND);

    if (span == NEVER)
        return text_copy("UNLIMITED");
    if (span >= DAY)
        return text_format("%" PRId64 "-%02d:%02d:%02d", span / DAY, hours, minutes, seconds);
    if (is_short && !hours)
        return text_format("%d:%02d", minutes, seconds);
    return text_format("%0*d:%02d:%02d", is_short ? 1 : 2, hours, minutes, seconds);
}

static char *write_cpu_time(int64_t time)
{
    if (time >= HOUR || time % SECOND == 0)
        return write_span(time, false);
    return text_format("%02d:%02d.%03d", (int)(time / MINUTE), (int)(time % MINUTE / SECOND),
                       (int)(time % SECOND));
}

static int64_t day_number(time_t time)
{
    struct tm parts = {0};

    localtime_r(&time, &parts);
    return (time + parts.tm_gmtoff) / (DAY / SECOND);
}

static const char *relative_format(time_t time)
{
    static const struct {
        int64_t first, last; /* in days from today */
        const char *format;
    } formats[] = {
        {-1, -1, "Ystday %H:%M"}, {0, 0, "%H:%M:%S"},          {1, 1, "Tomorr %H:%M"},
        {2, 6, "%a %H:%M"},       {-365, 365, "%-d %b %H:%M"},
    };
    int64_t days = day_number(time) - day_number(clock_calendar() / SECOND);

    for (size_t i = 0; i < LENGTH(formats); i++)
        if (days >= formats[i].first && days <= formats[i].last)
            return formats[i].format;
    return "%-d %b %Y";
}

static char *write_date(int64_t calendar)
{
    time_t time = calendar / SECOND;
    const char *format = getenv("SLURM_TIME_FORMAT");
    struct tm parts;
    char text[256];

    if (text_equal(format, "relative"))
        format = relative_format(time);
    else if (!format || !strchr(format, '%'))
        format = "%FT%T";
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* any format is safe for strftime */
    if (!localtime_r(&time, &parts) || !strftime(text, sizeof text, format, &parts))
        return text_copy("Unknown");
#pragma GCC diagnostic pop
    return text_printable(text);
}

char *value_write(const struct value *value, const struct style *style)
{
    switch (value->kind) {
    case VALUE_TEXT:
    case VALUE_NODES:
        return text_printable(value->text);
    case VALUE_NUMBER:
        return text_format("%" PRId64, value->number);
    case VALUE_BYTES:
        return write_size(MAX(value->number, 0) / KIB * KIB, ' ', style);
    case VALUE_MEGABYTES:
        return write_megabytes(value->number, style);
    case VALUE_TRES:
        return write_tres(value, style);
    case VALUE_DATE:
        if (value->number)
            return write_date(value->number);
        return text_copy(is_terse(style->view) ? "N/A" : "Unknown");
    case VALUE_SPAN:
        return write_span(MAX(value->number, 0), is_terse(style->view));
    case VALUE_CPU_TIME:
        return write_cpu_time(MAX(value->number, 0));
    default:
        return text_copy(is_accounting(style->view) ? "" : "(null)");
    }
}
