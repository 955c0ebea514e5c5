#include "queue/compat/views/inputs.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/event.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"

#include <stdlib.h>
#include <time.h>

int inputs_read(const char *known, const struct stand_in *stand_ins, char **words,
                struct strings *flags, struct strings *operands)
{
    if (flags_parse(known, words, false, flags, operands) < 0)
        return -1;
    for (const struct stand_in *each = stand_ins; each->option; each++) {
        for (size_t i = 0, count = flags->count; each->alias && i < count; i++)
            items_add(flags, each->option, item_value(flags->items[i], each->alias));
        if (each->variable && !flags_has(flags, each->option))
            items_add(flags, each->option, getenv(each->variable));
    }
    return 0;
}

int inputs_read_format(const struct strings *flags, const char *usual, struct format *format)
{
    format->style.keeps_unit = flags_has(flags, "noconvert");
    if (!flags_has(flags, "Format"))
        return format_parse_letters(items_text(flags, "format", usual), format);
    if (flags_has(flags, "format"))
        return fail("-O (--Format) is incompatible with -o (--format)");
    return format_parse_names(items_text(flags, "Format", ""), format);
}

bool inputs_print_help(const struct strings *flags, enum view view)
{
    if (flags_has(flags, "helpformat"))
        format_print_letters(view);
    if (flags_has(flags, "helpFormat"))
        format_print_names(view);
    return flags_has(flags, "helpformat") || flags_has(flags, "helpFormat");
}

static void print_time_of_day(void)
{
    time_t now = clock_calendar() / SECOND;
    struct tm parts;
    char text[64];

    if (localtime_r(&now, &parts) && strftime(text, sizeof text, "%a %b %d %T %Y", &parts))
        puts(text);
}

int inputs_repeat(const struct strings *flags, int (*print)(void *context), void *context)
{
    const char *typed = items_text(flags, "iterate", NULL);
    int64_t interval = 0;

    if (typed && (count_parse(typed, &interval) < 0 || !interval))
        return fail("--iterate takes a number of seconds, not '%.20s'", typed);
    for (;;) {
        if ((interval || flags_has(flags, "long")) && !flags_has(flags, "noheader"))
            print_time_of_day();
        if (flags_has(flags, "clusters") && !flags_has(flags, "noheader"))
            puts("CLUSTER: " CLUSTER);

        int result = print(context);

        if (result < 0 || !interval)
            return result;
        if (putchar('\n') == EOF || fflush(stdout) != 0)
            return fail_errno("cannot write the listing");
        for (int64_t next = clock_now() + interval * SECOND; clock_now() < next;)
            event_wait(-1, 0, next);
    }
}
