#include "metrics/prometheus.h"

#include "base/clock.h"
#include "base/memory.h"
#include "metrics/health.h"
#include "metrics/past.h"
#include "record/history.h"

#include <string.h>
#include <sys/param.h>

/* The history loses its oldest entries, so counters over it would fall. These are gauges. */
#define RECENT (15 * MINUTE)
#define MOST_RECENT 1000
#define REST_PER_CELL 20

static const char *const outcomes[] = {"exited",    "signaled", "timeout", "oom",
                                       "cancelled", "error",    "ended",   "lost"};

void prometheus_declare(FILE *out, const char *name, const char *help)
{
    bool counts = text_equal(strrchr(name, '_'), "_total");

    fprintf(out, "# HELP jobcell_%s %s.\n# TYPE jobcell_%s %s\n", name, help, name,
            counts ? "counter" : "gauge");
}

void prometheus_series(FILE *out, const char *name, const char *const *labels, double value)
{
    fprintf(out, "jobcell_%s", name);
    for (const char *const *label = labels; *label; label += 2) {
        fprintf(out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
        text_write_escaped(out, label[1], "\\\"\n", (const char *const[]){"\\\\", "\\\"", "\\n"});
        fputs(label[2] ? "\"" : "\"}", out);
    }
    fprintf(out, " %.15g\n", value);
}

void prometheus_single(FILE *out, const char *name, const char *help, double value)
{
    prometheus_declare(out, name, help);
    prometheus_series(out, name, LABELS(NULL), value);
}

static void write_node(FILE *out, const struct snapshot *snapshot)
{
    struct tally tally = snapshot_tally(snapshot);

    prometheus_declare(out, "cells", "Cells in each state");
    for (enum cell_state state = 0; state <= CELL_HELD; state++)
        prometheus_series(out, "cells", LABELS("state", cell_state_name(state)),
                          tally.cells[state] - (state == CELL_LIVE ? tally.hung : 0));
    prometheus_series(out, "cells", LABELS("state", "hung"), tally.hung);
    prometheus_single(out, "awaiting_deletion_bytes", "Scratch of cells that have ended",
                      (double)tally.undeleted);
    prometheus_single(out, "held_bytes", "Scratch that is kept on purpose", (double)tally.held);
    prometheus_single(out, "expendable_bytes", "The part of that which can make way",
                      (double)tally.expendable);
    prometheus_single(out, "claimed_gpus", "GPUs that cells have", (double)tally.gpus);
    prometheus_declare(out, "cell_stuck_seconds", "How long the cell has been stuck");
    EACH_SUBJECT (subject, snapshot) {
        const struct cell *cell = subject->cell;

        if (subject->state == CELL_STUCK)
            prometheus_series(out, "cell_stuck_seconds",
                              LABELS("id", cell->id, "generation", cell->generation),
                              (double)(clock_now() - cell->life.stuck_since) / SECOND);
    }
}

struct recent {
    int counts[LENGTH(outcomes)];
    int seen;
    int cleaned;
    int64_t cleanup;
    int64_t longest;
};

static bool count_recent(struct cell *cell, void *context)
{
    struct recent *recent = context;

    if (cell->account.released < clock_calendar() - RECENT)
        return false;
    for (size_t i = 0; i < LENGTH(outcomes); i++)
        recent->counts[i] += text_equal(cell->account.outcome, outcomes[i]);
    recent->cleaned += past_cleanup(cell) >= 0;
    recent->cleanup += MAX(past_cleanup(cell), 0);
    recent->longest = MAX(recent->longest, past_cleanup(cell));
    return ++recent->seen < MOST_RECENT;
}

static void write_recent(FILE *out, const struct config *config)
{
    static struct recent recent;
    static int64_t next_count;

    /* On a busy node, counting costs more than all the rest. */
    if (clock_now() >= next_count) {
        recent = (struct recent){0};
        if (history_each(config, count_recent, &recent) < 0)
            return;
        next_count = clock_now() + (int64_t)recent.seen * REST_PER_CELL;
    }
    prometheus_declare(out, "recent_cells",
                       "Cells that have gone in the last 15 minutes, up to 1000");
    for (size_t i = 0; i < LENGTH(outcomes); i++)
        prometheus_series(out, "recent_cells", LABELS("outcome", outcomes[i]), recent.counts[i]);
    prometheus_single(out, "recent_mean_cleanup_seconds", "Their mean time from end to clean",
                      (double)recent.cleanup / SECOND / MAX(recent.cleaned, 1));
    prometheus_single(out, "recent_longest_cleanup_seconds", "Their longest time from end to clean",
                      (double)recent.longest / SECOND);
}

static void write_limit(FILE *out, const struct snapshot *snapshot, const char *name, size_t offset,
                        int unit)
{
    prometheus_declare(out, name, "The cell's limit");
    EACH_SUBJECT (subject, snapshot) {
        int64_t limit = *(const int64_t *)((const char *)&subject->cell->limits + offset);

        if (subject->state == CELL_LIVE && limit)
            prometheus_series(out, name, LABELS("id", subject->cell->id), (double)limit / unit);
    }
}

static void write_cells(FILE *out, const struct snapshot *snapshot)
{
    prometheus_declare(out, "cell_info", "The user and the name of each live cell");
    EACH_SUBJECT (subject, snapshot) {
        const struct cell *cell = subject->cell;

        if (subject->state == CELL_LIVE)
            prometheus_series(out, "cell_info",
                              LABELS("id", cell->id, "user", cell->user.name, "name", cell->title),
                              1);
    }
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const struct figure_kind *kind = &figures[figure];
        AUTO_FREE char *name = text_format("cell_%s%s", kind->key, kind->adds_up ? "_total" : "");

        prometheus_declare(out, name, kind->help);
        EACH_SUBJECT (subject, snapshot)
            if (subject->state == CELL_LIVE && subject->usage.of[figure] >= 0)
                prometheus_series(out, name, LABELS("id", subject->cell->id),
                                  (double)subject->usage.of[figure] / (double)kind->unit);
    }
    write_limit(out, snapshot, "cell_limit_cpus", offsetof(struct limits, cpu_thousandths), 1000);
    write_limit(out, snapshot, "cell_limit_memory_bytes", offsetof(struct limits, memory), 1);
    write_limit(out, snapshot, "cell_limit_scratch_bytes", offsetof(struct limits, scratch), 1);
}

void prometheus_write(FILE *out, const struct snapshot *snapshot, int64_t deadline)
{
    prometheus_single(out, "collected_timestamp_seconds", "When these figures were taken",
                      (double)clock_calendar() / SECOND);
    write_node(out, snapshot);
    health_write(out, snapshot->config, deadline);
    write_recent(out, snapshot->config);
    write_cells(out, snapshot);
}
