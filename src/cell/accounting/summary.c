#include "cell/accounting/summary.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/errand.h"
#include "linux/shared.h"
#include "record/samples.h"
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

/* What the job could not have done without. A short peak may fall between two samples, but the
 * cache has no more than was read and written. */
static int64_t working_set(const int64_t *of)
{
    int64_t most_cached = MAX(of[FIGURE_READ], 0) + MAX(of[FIGURE_WRITTEN], 0);
    int64_t seen = MAX(of[FIGURE_WORKING_SET], of[FIGURE_LARGEST_PROCESS]);

    return MIN(MAX(MAX(seen, 0), of[FIGURE_PEAK_MEMORY] - most_cached), of[FIGURE_PEAK_MEMORY]);
}

static void tell_memory(struct summary *summary)
{
    const int64_t *of = summary->usage.of;
    int64_t limit = summary->limits->memory;
    int64_t peak = of[FIGURE_PEAK_MEMORY];

    if (peak < 0) {
        if (of[FIGURE_LARGEST_PROCESS] >= 0)
            print_row("memory", size_format(of[FIGURE_LARGEST_PROCESS]).text, NULL,
                      " in the largest process");
        return;
    }

    int64_t needed = working_set(of);
    int64_t next = with_room(needed, 32 * MIB);
    AUTO_FREE char *remark =
        text_format(" at the peak, and %s with cached files", size_format(peak).text);

    if (of[FIGURE_OOM_KILLS] > 0) {
        text_replace(&remark, text_copy(", which was not enough"));
        needed = peak;
        next = MAX(2 * limit, with_room(peak, 32 * MIB));
    } else if (limit) {
        next = MIN(next, limit);
    }
    print_row("memory", size_format(needed).text, limit ? size_format(limit).text : NULL, remark);
    strings_add(&summary->advice, text_format("--mem %s", size_format(next).text));
}

static void tell_gpus(struct summary *summary)
{
    const int64_t *of = summary->usage.of;
    int64_t had = summary->limits->gpus;
    int64_t used = of[FIGURE_GPUS_IN_USE];

    if (!had)
        return;
    if (used < 0) {
        log_line("  %-8s%" PRId64 ", whose load was not measured", "GPUs", had);
        return;
    }

    AUTO_FREE char *idle = text_format("; %" PRId64 " stayed idle", had - used);

    log_line("  %-8s%" PRId64 " of %" PRId64 ", %" PRId64 "%% busy on average, with %s%s", "GPUs",
             used, had, of[FIGURE_GPU_BUSY], size_format(MAX(of[FIGURE_GPU_MEMORY], 0)).text,
             used < had ? idle : "");
    strings_add(&summary->advice, text_format("--gpus %" PRId64, used));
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

struct reading {
    const struct cell *cell;
    struct usage *total; /* shared with the errand */
};

static int read_samples(const void *context, progress_count *progress)
{
    const struct reading *reading = context;
    AUTO_SAMPLES struct samples samples =
        samples_load(reading->cell->account.data_dir, reading->cell);

    (void)progress;
    *reading->total = samples_total(&samples, reading->cell);
    return 0;
}

/* With what only its samples show, unless their folder hangs. */
static struct usage usage_of(const struct cell *cell)
{
    struct usage usage = usage_parse(cell->account.usage);
    const struct reading reading = {cell, shared_new(sizeof usage)};

    if (!reading.total)
        return usage;
    if (errand_run(&(struct errand){"reading its samples", read_samples, &reading, SECOND}) == 0) {
        /* That row says what was there at the end. */
        reading.total->of[FIGURE_SCRATCH] = usage.of[FIGURE_SCRATCH];
        usage = *reading.total;
    }
    shared_free(reading.total, sizeof usage);
    return usage;
}

void summary_print(const struct cell *cell)
{
    struct summary summary = {&cell->limits, usage_of(cell), cell_time_run(cell)};

    log_line("cell %s used", cell->id);
    tell_time(&summary, cell->life.ending == ENDING_TIMEOUT);
    tell_cpus(&summary);
    tell_memory(&summary);
    tell_gpus(&summary);
    tell_storage(&summary);
    tell_stalls(&summary);

    AUTO_FREE char *advice = strings_join(&summary.advice, " ");

    log_line("next time, try %s", advice);
    strings_free(&summary.advice);
}
