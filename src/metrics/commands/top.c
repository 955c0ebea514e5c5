#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "command/describe.h"
#include "command/options.h"
#include "linux/event.h"
#include "metrics/commands/commands.h"
#include "metrics/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define ROW "%-13s %-9s %9s %13s %7s %7s %13s %5s %4s %8s  %s"

static const struct setting options[] = {
    {OPTION("once", VALUE_FLAG, once), .help = "print one table, as without a terminal"},
    {OPTION("interval", VALUE_DURATION, interval), .argument = "DURATION",
     .help = "between two looks (default 1s)"},
    {0},
};

struct row {
    const struct subject *subject;
    int64_t thousandths; /* of a CPU */
};

static int busiest_first(const void *a, const void *b)
{
    const struct row *first = a;
    const struct row *second = b;

    if (first->thousandths != second->thousandths)
        return first->thousandths > second->thousandths ? -1 : 1;
    return first->subject < second->subject ? -1 : 1;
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

static void print_row(const struct row *row, int width)
{
    const struct cell *cell = row->subject->cell;
    const int64_t *of = row->subject->usage.of;
    AUTO_FREE char *cpus = row->thousandths < 0
                               ? text_copy("-")
                               : text_format("%.2f", (double)row->thousandths / 1000);
    AUTO_FREE char *memory = size_of_limit(of[FIGURE_MEMORY], cell->limits.memory);
    AUTO_FREE char *reads = size_of_limit(row->subject->rates.of[FIGURE_READ], 0);
    AUTO_FREE char *writes = size_of_limit(row->subject->rates.of[FIGURE_WRITTEN], 0);
    AUTO_FREE char *scratch = size_of_limit(of[FIGURE_SCRATCH], cell->limits.scratch);
    AUTO_FREE char *processes = number_or_dash(of[FIGURE_PROCESSES], "");
    AUTO_FREE char *gpu = number_or_dash(of[FIGURE_GPU_BUSY], "%");
    int64_t age = MAX(clock_calendar() - cell->created, 0) / SECOND * SECOND;

    if (cell->limits.cpu_thousandths)
        text_replace(&cpus,
                     text_format("%s/%g", cpus, (double)cell->limits.cpu_thousandths / 1000));

    AUTO_FREE char *line =
        text_format(ROW, cell->id, cell->user.name, cpus, memory, reads, writes, scratch, processes,
                    gpu, duration_round(age).text, cell->title ? cell->title : "");
    AUTO_FREE char *safe = text_printable(line);

    print_line("%.*s", width, safe);
}

static void print_table(const struct snapshot *snapshot, const struct winsize *screen)
{
    AUTO_FREE struct row *rows = memory_zeroed((snapshot->count + 1) * sizeof *rows);
    AUTO_FREE char *head = text_format(ROW, "ID", "USER", "CPUS", "MEMORY", "READ/s", "WRITE/s",
                                       "SCRATCH", "PROCS", "GPU", "AGE", "NAME");
    struct tally tally = snapshot_tally(snapshot);
    int width = screen->ws_col ? screen->ws_col : 4096;
    size_t count = 0;

    EACH_SUBJECT (subject, snapshot) {
        int64_t cpu = subject->rates.of[FIGURE_CPU];

        if (subject->state == CELL_LIVE)
            rows[count++] = (struct row){subject, cpu < 0 ? -1 : cpu / 1000};
    }
    qsort(rows, count, sizeof *rows, busiest_first);
    if (screen->ws_row) {
        fputs("\033[H\033[J", stdout);
        print_line("%s: %d live, %d dead, %d stuck, %d held; Ctrl-C quits", snapshot->config->node,
                   tally.cells[CELL_LIVE], tally.cells[CELL_DEAD], tally.cells[CELL_STUCK],
                   tally.cells[CELL_HELD]);
        count = MIN(count, (size_t)MAX(screen->ws_row - 3, 1));
    }
    print_line("%.*s", width, head);
    for (size_t i = 0; i < count; i++)
        print_row(&rows[i], width);
}

static void print_json(const struct snapshot *snapshot)
{
    struct json json = {.out = stdout};

    json_open(&json, NULL, '[');
    EACH_SUBJECT (subject, snapshot) {
        if (subject->state != CELL_LIVE)
            continue;
        json_open(&json, NULL, '{');
        json_string(&json, "id", subject->cell->id);
        json_string(&json, "name", subject->cell->title);
        json_string(&json, "user", subject->cell->user.name);
        describe_limits(&json, &subject->cell->limits);
        json_ratio(&json, "cpus", subject->rates.of[FIGURE_CPU], MICROSECONDS);
        json_count(&json, "memory_bytes", subject->usage.of[FIGURE_MEMORY]);
        usage_json(&json, &subject->usage);
        json_close(&json, '}');
    }
    json_close(&json, ']');
}

static int top(const struct invocation *invocation)
{
    bool repeats = !invocation->once && !invocation->json && isatty(STDOUT_FILENO);
    AUTO_SNAPSHOT struct snapshot snapshot = {&invocation->config, .thrift = repeats ? 20 : 0};
    int64_t interval = invocation->interval ? MAX(invocation->interval, SECOND / 10) : SECOND;

    /* Rates take two looks. */
    for (int looks = 1; repeats || looks <= 2; looks++) {
        int64_t next = clock_now() + interval;
        struct winsize screen = {0};

        if (snapshot_look(&snapshot, repeats ? next : next + 2 * SECOND) < 0)
            return command_status(-1);
        if (repeats && (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) < 0 || !screen.ws_row))
            screen = (struct winsize){.ws_row = 24};
        if (invocation->json && looks == 2)
            print_json(&snapshot);
        else if (repeats || looks == 2)
            print_table(&snapshot, &screen);
        if (fflush(stdout) != 0)
            break;
        if (repeats || (looks == 1 && snapshot.count))
            event_wait(-1, 0, next);
    }
    return EXIT_DONE;
}

const struct command top_command = {
    .name = "top",
    .synopsis = "[--once] [--json] [--interval DURATION]",
    .summary = "Show what the live cells are using",
    .options = {options, json_options},
    .main = top,
};
