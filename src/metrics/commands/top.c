#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "command/describe.h"
#include "command/options.h"
#include "job/start.h"
#include "linux/event.h"
#include "metrics/commands/commands.h"
#include "metrics/disclosure.h"
#include "metrics/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define ROW "%-13s %-9s %9s %13s %7s %7s %13s %5s %10s %8s  %s"

static const struct setting options[] = {
    {OPTION("once", VALUE_FLAG, once), .help = "print one table, as without a terminal"},
    {OPTION("interval", VALUE_DURATION, interval), .argument = "DURATION",
     .help = "between two looks (default 1s)"},
    {0},
};

struct row {
    const struct cell *cell;
    const struct usage *usage;
    const struct usage *rates;
    size_t place;
};

struct rows {
    struct row *items;
    size_t count;
};

static void add_row(struct rows *rows, struct row row)
{
    row.place = rows->count;
    rows->items = memory_grow(rows->items, rows->count, sizeof row);
    rows->items[rows->count++] = row;
}

/* Our own live cells, and our jobs in the machine's queue. */
static struct rows rows_of(const struct snapshot *snapshot, const struct disclosure *queued)
{
    struct rows rows = {0};

    EACH_SUBJECT (subject, snapshot)
        if (subject->state == CELL_LIVE)
            add_row(&rows, (struct row){subject->cell, &subject->usage, &subject->rates});
    for (size_t i = 0; i < queued->count; i++)
        add_row(&rows, (struct row){queued->items[i].cell, &queued->items[i].usage,
                                    &queued->items[i].rates});
    return rows;
}

/* Of a CPU, or -1. */
static int64_t thousandths_of(const struct row *row)
{
    int64_t cpu = row->rates->of[FIGURE_CPU];

    return cpu < 0 ? -1 : cpu / 1000;
}

static int busiest_first(const void *a, const void *b)
{
    const struct row *first = a;
    const struct row *second = b;

    if (thousandths_of(first) != thousandths_of(second))
        return thousandths_of(first) > thousandths_of(second) ? -1 : 1;
    return first->place < second->place ? -1 : 1;
}

static char *size_of_limit(int64_t used, int64_t limit)
{
    return text_format("%s%s%s", used < 0 ? "-" : size_format(used).text, limit ? "/" : "",
                       limit ? size_format(limit).text : "");
}

static char *number_or_dash(int64_t number, const char *unit)
{
    return number < 0 ? text_copy("-") : text_format("%" PRId64 "%s", number, unit);
}

static char *describe_gpus(const struct cell *cell, const int64_t *of)
{
    int64_t in_use = of[FIGURE_GPUS_IN_USE];

    if (in_use == 0)
        return text_copy("idle");
    if (in_use > 0 && in_use < cell->limits.gpus)
        return text_format("%" PRId64 "%% %" PRId64 " idle", of[FIGURE_GPU_BUSY],
                           cell->limits.gpus - in_use);
    return number_or_dash(of[FIGURE_GPU_BUSY], "%");
}

static void print_row(const struct row *row, int width)
{
    const struct cell *cell = row->cell;
    const int64_t *of = row->usage->of;
    AUTO_FREE char *cpus = thousandths_of(row) < 0
                               ? text_copy("-")
                               : text_format("%.2f", (double)thousandths_of(row) / 1000);
    AUTO_FREE char *memory = size_of_limit(of[FIGURE_MEMORY], cell->limits.memory);
    AUTO_FREE char *reads = size_of_limit(row->rates->of[FIGURE_READ], 0);
    AUTO_FREE char *writes = size_of_limit(row->rates->of[FIGURE_WRITTEN], 0);
    AUTO_FREE char *scratch = size_of_limit(of[FIGURE_SCRATCH], cell->limits.scratch);
    AUTO_FREE char *processes = number_or_dash(of[FIGURE_PROCESSES], "");
    AUTO_FREE char *gpu = describe_gpus(cell, of);
    int64_t age = MAX(clock_calendar() - cell->created, 0) / SECOND * SECOND;

    if (cell->limits.cpu_thousandths)
        text_replace(&cpus,
                     text_format("%s/%g", cpus, (double)cell->limits.cpu_thousandths / 1000));

    AUTO_FREE char *line =
        text_format(ROW, job_label_of(cell), cell->user.name, cpus, memory, reads, writes, scratch,
                    processes, gpu, duration_round(age).text, cell->title ? cell->title : "");
    AUTO_FREE char *safe = text_printable(line);

    print_line("%.*s", width, safe);
}

static void print_table(const struct snapshot *snapshot, const struct disclosure *queued,
                        const struct winsize *screen)
{
    struct rows rows = rows_of(snapshot, queued);
    AUTO_FREE char *head = text_format(ROW, "ID", "USER", "CPUS", "MEMORY", "READ/s", "WRITE/s",
                                       "SCRATCH", "PROCS", "GPU", "AGE", "NAME");
    struct tally tally = snapshot_tally(snapshot);
    int width = screen->ws_col ? screen->ws_col : 4096;

    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, busiest_first);
    if (screen->ws_row) {
        fputs("\033[H\033[J", stdout);
        print_line("%s: %zu live, %d dead, %d stuck, %d held; Ctrl-C quits", snapshot->config->node,
                   rows.count, tally.cells[CELL_DEAD], tally.cells[CELL_STUCK],
                   tally.cells[CELL_HELD]);
        rows.count = MIN(rows.count, (size_t)MAX(screen->ws_row - 3, 1));
    }
    print_line("%.*s", width, head);
    for (size_t i = 0; i < rows.count; i++)
        print_row(&rows.items[i], width);
    free(rows.items);
}

static void print_json(const struct snapshot *snapshot, const struct disclosure *queued)
{
    const struct rows rows = rows_of(snapshot, queued);
    struct json json = {.out = stdout};

    json_open(&json, NULL, '[');
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = &rows.items[i];

        json_open(&json, NULL, '{');
        json_string(&json, "id", row->cell->id);
        json_string(&json, "job", job_was_started_in(row->cell) ? job_label_of(row->cell) : NULL);
        json_string(&json, "name", row->cell->title);
        json_string(&json, "user", row->cell->user.name);
        describe_limits(&json, &row->cell->limits);
        json_ratio(&json, "cpus", row->rates->of[FIGURE_CPU], MICROSECONDS);
        json_count(&json, "memory_bytes", row->usage->of[FIGURE_MEMORY]);
        usage_json(&json, row->usage);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    free(rows.items);
}

static int show_once(const struct invocation *invocation, const struct inquiry *inquiry)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {&invocation->config};
    AUTO_DISCLOSURE struct disclosure queued = {0};

    if (snapshot_look_twice(&snapshot, inquiry->interval) < 0)
        return command_status(-1);

    int status = disclosure_ask(&invocation->config, inquiry, &queued) < 0
                     ? command_fail(EXIT_NOT_DONE)
                     : EXIT_DONE;

    if (invocation->json)
        print_json(&snapshot, &queued);
    else
        print_table(&snapshot, &queued, &(struct winsize){0});
    return status;
}

static int keep_showing(const struct config *config, const struct inquiry *inquiry)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {config, .thrift = 20};

    for (;;) {
        AUTO_DISCLOSURE struct disclosure queued = {0};
        int64_t next = clock_now() + inquiry->interval;
        struct winsize screen = {0};

        if (snapshot_look(&snapshot, next) < 0)
            return command_status(-1);

        bool is_whole = disclosure_ask(config, inquiry, &queued) == 0;
        const struct error cause = *error_current();

        if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) < 0 || !screen.ws_row)
            screen = (struct winsize){.ws_row = 24};
        print_table(&snapshot, &queued, &screen);
        if (!is_whole)
            print_line("%s", cause.text);
        if (fflush(stdout) != 0)
            return EXIT_DONE;
        event_wait(-1, 0, next);
    }
}

static int top(const struct invocation *invocation)
{
    const struct inquiry inquiry = {
        DISCLOSE_LIVE,
        .interval = invocation->interval ? MAX(invocation->interval, SECOND / 10) : SECOND};

    if (invocation->once || invocation->json || !isatty(STDOUT_FILENO))
        return show_once(invocation, &inquiry);
    return keep_showing(&invocation->config, &inquiry);
}

const struct command top_command = {
    .name = "top",
    .synopsis = "[--once] [--json] [--interval DURATION]",
    .summary = "Show what the live cells are using",
    .options = {options, json_options},
    .bears_bad_config = true,
    .main = top,
};
