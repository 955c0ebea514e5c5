/* When a job or a step waited and ran, and for how long. */
#include "base/clock.h"
#include "base/items.h"
#include "queue/client/client.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/table.h"

#include <sys/param.h>

static int64_t limit_of(const struct strings *row)
{
    int64_t limit = items_number(row, "time_limit", 0);

    return limit ? limit : NEVER;
}

/* When it began to run, or is expected to; or 0. One that was cancelled first began as it ended. */
static int64_t start_of(const struct strings *row)
{
    int64_t begin = items_number(row, "begin", 0);
    int64_t expected = items_number(row, "expected_start", begin > clock_calendar() ? begin : 0);

    return items_number(row, "started", items_number(row, "ended", expected));
}

/* The moment at which a hold or a dependency ended is not kept, so this is the earliest that it can
 * have been. */
static int64_t eligible_since(const struct strings *row)
{
    const char *reason = items_text(row, "reason", "");

    if (text_after(reason, "JobHeld") || text_after(reason, "Dependency"))
        return 0;
    return MAX(items_number(row, "submitted", 0), items_number(row, "begin", 0));
}

static int64_t waited_since(const struct strings *row, int64_t since)
{
    int64_t until = items_number(row, "started", items_number(row, "ended", clock_calendar()));

    return since ? MAX(until - since, 0) : 0;
}

static int64_t end_of(const struct strings *row)
{
    bool is_bound = start_of(row) && limit_of(row) != NEVER;

    return items_number(
        row, "ended",
        is_bound ? start_of(row) + limit_of(row) + items_number(row, "suspended_for", 0) : 0);
}

/* The table names a moment or a span, and its getter says how that is shown. */
static int64_t measure(const struct strings *row, const char *what)
{
    if (text_equal(what, "start"))
        return start_of(row);
    if (text_equal(what, "end"))
        return end_of(row);
    if (text_equal(what, "eligible"))
        return eligible_since(row);
    if (text_equal(what, "pending"))
        return waited_since(row, items_number(row, "submitted", 0));
    if (text_equal(what, "planned"))
        return waited_since(row, eligible_since(row));
    if (text_equal(what, "suspended"))
        return items_number(row, "suspended_for", 0);
    if (text_equal(what, "preempted"))
        return items_number(row, what, 0);
    if (text_equal(what, "limit"))
        return limit_of(row);
    if (text_equal(what, "left") && limit_of(row) == NEVER)
        return NEVER;

    int64_t elapsed = job_elapsed(row) / SECOND * SECOND;

    return text_equal(what, "left") ? limit_of(row) - elapsed : elapsed;
}

static struct value date(const struct strings *row, const char *what)
{
    return value_of(VALUE_DATE, measure(row, what));
}

static struct value span(const struct strings *row, const char *what)
{
    return value_of(VALUE_SPAN, measure(row, what));
}

static struct value seconds(const struct strings *row, const char *what)
{
    return value_of(VALUE_NUMBER, measure(row, what) / SECOND);
}

static struct value minutes(const struct strings *row, const char *what)
{
    int64_t time = measure(row, what);

    return time == NEVER ? span(row, what) : value_of(VALUE_NUMBER, howmany(time, MINUTE));
}

static struct value seconds_of_all_cpus(const struct strings *row, const char *what)
{
    return value_of(VALUE_NUMBER, measure(row, what) / SECOND * items_number(row, "cpus", 0));
}

static struct value span_of_all_cpus(const struct strings *row, const char *what)
{
    return value_of(VALUE_SPAN, seconds_of_all_cpus(row, what).number * SECOND);
}

static struct value end_or_none(const struct strings *row, const char *what)
{
    if (start_of(row) && !end_of(row))
        return (struct value){VALUE_TEXT, NEVER, text_copy("NONE")};
    return date(row, what);
}

static struct value date_or_none(const struct strings *row, const char *key)
{
    return flags_has(row, key) ? get_date(row, key) : value_text("None");
}

static struct value start_or_none(const struct strings *row, const char *key)
{
    return flags_has(row, "ended") && !flags_has(row, key) ? value_text("None")
                                                           : get_date(row, key);
}

const struct field time_fields[] = {
    {get_date, "submitted",
     AS(SQUEUE("SubmitTime", 'V', "SUBMIT_TIME"), SACCT("Submit", 19), SHOW_JOB("SubmitTime"))},
    {date, "eligible",
     AS(SQUEUE("EligibleTime", 0, "ELIGIBLE_TIME"), SQUEUE("AccrueTime", 0, "ACCRUE_TIME"),
        SACCT("Eligible", 19), SHOW_JOB("EligibleTime"), SHOW_JOB("AccrueTime"))},
    {date, "start",
     AS(SQUEUE("StartTime", 'S', "START_TIME"), STEPS("StartTime", 'S', "START_TIME"),
        SHOW_JOB("StartTime"), SHOW_STEP("StartTime"))},
    {start_or_none, "started", AS(SACCT("Start", 19))},
    {end_or_none, "end", AS(SQUEUE("EndTime", 'e', "END_TIME"))},
    {date, "end", AS(SHOW_JOB("EndTime"))},
    {get_date, "ended", AS(SACCT("End", 19))},

    {seconds, "pending", AS(SQUEUE("PendingTime", 0, "PENDING_TIME"))},
    {span, "planned", AS(SACCT_JOB("Planned", 10), SACCT_JOB("Reserved", 10))},
    {span_of_all_cpus, "planned", AS(SACCT_JOB("PlannedCPU", 10))},
    {seconds_of_all_cpus, "planned", AS(SACCT_JOB("PlannedCPURAW", 13))},

    {span, "elapsed",
     AS(SQUEUE("TimeUsed", 'M', "TIME"), STEPS("TimeUsed", 'M', "TIME"), SACCT("Elapsed", 10),
        SHOW_JOB("RunTime"))},
    {seconds, "elapsed", AS(SACCT("ElapsedRaw", 10))},
    {span_of_all_cpus, "elapsed", AS(SACCT("CPUTime", 10))},
    {seconds_of_all_cpus, "elapsed", AS(SACCT("CPUTimeRAW", 10))},

    {span, "limit",
     AS(SQUEUE("TimeLimit", 'l', "TIME_LIMIT"), STEPS("TimeLimit", 'l', "TIME_LIMIT"),
        SACCT_JOB("Timelimit", 10), SHOW_JOB("TimeLimit"), SHOW_STEP("TimeLimit"))},
    {minutes, "limit", AS(SACCT_JOB("TimelimitRaw", 10))},
    {span, "left", AS(SQUEUE("TimeLeft", 'L', "TIME_LEFT"))},

    {span, "suspended", AS(SACCT("Suspended", 10))},
    {date_or_none, "suspended", AS(SHOW_JOB("SuspendTime"))},
    {date, "preempted", AS(SQUEUE("PreemptTime", 0, "PREEMPT_TIME"))},

    /* No job has a deadline, and none that runs is resized. */
    {get_fixed, "0:00", AS(SQUEUE("MinTime", 0, "TIME_MIN"))},
    {get_fixed, "N/A",
     AS(SQUEUE("Deadline", 0, "DEADLINE"), SQUEUE("ResizeTime", 0, "RESIZE_TIME"))},
    {0},
};
