#include "cell/accounting/summary.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "record/usage.h"

#include <inttypes.h>
#include <sys/param.h>

struct summary {
    const struct limits *limits;
    struct usage usage;
    int64_t wall;
    struct strings advice;
};

/* A quarter more, rounded up to two or three binary digits. */
static int64_t with_room(int64_t used, int64_t least)
{
    int64_t wanted = used + used / 4;
    int64_t step = least;

    while (step * 8 <= wanted)
        step *= 2;
    return (wanted / step + 1) * step;
}

static void print_row(const char *label, const char *used, const char *limit, const char *remark)
{
    log_line("  %-8s%s%s%s%s", label, used, limit ? " of " : "", limit ? limit : "", remark);
}

static void tell_time(struct summary *summary, bool ran_out)
{
    int64_t limit = summary->limits->time;
    int64_t next = ran_out ? 2 * limit : with_room(summary->wall, MINUTE);

    print_row("time", duration_round(summary->wall).text,
              limit ? duration_format(limit).text : NULL, "");
    strings_add(&summary->advice, text_format("--time %s", duration_format(next).text));
}

static void tell_cpus(struct summary *summary)
{
    int64_t thousandths = summary->usage.of[FIGURE_CPU] / MAX(summary->wall, 10);
    int64_t limit = summary->limits->cpu_thousandths;
    AUTO_FREE char *used = text_format("%.1f", (double)thousandths / 1000);
    AUTO_FREE char *allowed = limit ? text_format("%g", (double)limit / 1000) : NULL;
    AUTO_FREE char *remark = text_format(" on average, %s in all",
                                         duration_round(summary->usage.of[FIGURE_CPU] / 1000).text);

    if (summary->usage.of[FIGURE_CPU] < 0)
        return;
    print_row("CPUs", used, allowed, remark);
    strings_add(&summary->advice,
                text_format("--cpus %" PRId64, MAX((thousandths + 900) / 1000, 1)));
}

static void tell_memory(struct summary *summary)
{
    const int64_t *of = summary->usage.of;
    int64_t limit = summary->limits->memory;
    int64_t peak = of[FIGURE_PEAK_MEMORY];
    int64_t next = with_room(peak, 32 * MIB);
    const char *remark = " at the peak, cached files included";

    if (peak < 0) {
        if (of[FIGURE_LARGEST_PROCESS] >= 0)
            print_row("memory", size_format(of[FIGURE_LARGEST_PROCESS]).text, NULL,
                      " in the largest process");
        return;
    }
    if (of[FIGURE_OOM_KILLS] > 0) {
        remark = ", which was not enough";
        next = MAX(2 * limit, next);
    } else if (limit) {
        /* The cache fills whatever a job is given. */
        next = MIN(next, limit);
    }
    print_row("memory", size_format(peak).text, limit ? size_format(limit).text : NULL, remark);
    strings_add(&summary->advice, text_format("--mem %s", size_format(next).text));
}

static void tell_storage(struct summary *summary)
{
    const int64_t *of = summary->usage.of;
    int64_t limit = summary->limits->scratch;

    if (of[FIGURE_SCRATCH] >= 0)
        print_row("scratch", size_format(of[FIGURE_SCRATCH]).text,
                  limit ? size_format(limit).text : NULL, " at the end");
    if (limit && of[FIGURE_SCRATCH] >= limit / 4 * 3)
        strings_add(&summary->advice, text_format("--scratch %s", size_format(2 * limit).text));
    if (of[FIGURE_READ] > 0 || of[FIGURE_WRITTEN] > 0)
        log_line("  %-8s%s read, %s written", "disk", size_format(of[FIGURE_READ]).text,
                 size_format(of[FIGURE_WRITTEN]).text);
}

static void tell_stalls(const struct summary *summary)
{
    static const char *const causes[] = {"a CPU", "memory", "the disk"};

    for (size_t i = 0; i < LENGTH(causes); i++) {
        int64_t stall = summary->usage.of[FIGURE_CPU_STALL + i] / 1000;

        if (stall >= SECOND && stall >= summary->wall / 10)
            log_line("  %-8s%s for %s", "waited", duration_round(stall).text, causes[i]);
    }
}

void summary_print(const struct cell *cell)
{
    struct summary summary = {&cell->limits, usage_parse(cell->account.usage),
                              MAX(cell->account.ended - cell->account.started, 0)};

    log_line("cell %s used", cell->id);
    tell_time(&summary, cell->life.ending == ENDING_TIMEOUT);
    tell_cpus(&summary);
    tell_memory(&summary);
    tell_storage(&summary);
    tell_stalls(&summary);

    AUTO_FREE char *advice = strings_join(&summary.advice, " ");

    log_line("next time, try %s", advice);
    strings_free(&summary.advice);
}
