#include "queue/compat/views/period.h"

#include "base/clock.h"
#include "base/items.h"
#include "queue/client/dates.h"
#include "queue/compat/flags.h"

#include "base/memory.h"
#include <string.h>
#include <sys/param.h>

/* Unlike Slurm, we take now-2d for now-2days. */
static char *with_whole_unit(const char *text)
{
    static const char *const units[] = {"seconds", "minutes", "hours", "days", "weeks"};
    const char *offset = text_after(text, "now");
    const char *unit = offset ? offset + strspn(offset, "+-0123456789") : "";

    for (size_t i = 0; *unit && i < LENGTH(units); i++)
        if (text_after(units[i], unit))
            return text_format("%.*s%s", (int)(unit - text), text, units[i]);
    return text_copy(text);
}

static int parse_date(const char *text, int64_t *time)
{
    AUTO_FREE char *whole = with_whole_unit(text);

    /* Clients write this for "always". East of Greenwich it is before the calendar begins. */
    if (text_after(text, "1970-01-01")) {
        *time = 0;
        return 0;
    }
    return slurm_date_parse(whole, clock_calendar(), TO_PAST, time);
}

int period_read(const struct strings *flags, struct period *period)
{
    *period = (struct period){flags_has(flags, "jobs") ? 0 : clock_calendar() - DAY, NEVER,
                              flags_has(flags, "starttime") || flags_has(flags, "endtime")};
    if (flags_read(flags, "starttime", parse_date, &period->since) < 0 ||
        flags_read(flags, "endtime", parse_date, &period->until) < 0)
        return -1;
    if (flags_has(flags, "starttime") && period->since > period->until)
        return fail("the start time is after the end time");
    return 0;
}

/* Times are typed in whole seconds. */
static bool overlaps(const struct period *period, int64_t from, int64_t to)
{
    return from / SECOND <= period->until / SECOND && to >= period->since;
}

static bool was_in(const struct period *period, const char *state, const struct strings *job)
{
    int64_t ended = items_number(job, "ended", NEVER);
    int64_t started = items_number(job, "started", ended);

    if (period->is_given && text_equal(state, "PENDING"))
        return overlaps(period, items_number(job, "submitted", 0), started);
    if (period->is_given && text_equal(state, "RUNNING"))
        return flags_has(job, "started") && overlaps(period, started, ended);
    return text_equal(state, items_text(job, "state", "")) &&
           (ended == NEVER || overlaps(period, ended, ended));
}

bool period_has_job(const struct period *period, const struct strings *states,
                    const struct strings *job)
{
    STRINGS_EACH (state, states)
        if (was_in(period, state, job))
            return true;
    return !states->count &&
           overlaps(period, items_number(job, "submitted", 0), items_number(job, "ended", NEVER));
}

void period_truncate(const struct period *period, struct strings *row)
{
    int64_t until = MIN(period->until, items_number(row, "ended", clock_calendar()));

    if (!flags_has(row, "started"))
        return;
    items_add_number(row, "started",
                     MIN(MAX(items_number(row, "started", 0), period->since), until));
    if (until == period->until)
        items_add_number(row, "ended", until);
}
