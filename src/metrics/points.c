#include "metrics/points.h"

#include "base/clock.h"
#include "base/memory.h"
#include "metrics/past.h"

#include <inttypes.h>
#include <stdlib.h>

/* A tag can hold no line end, nor end in a backslash. So a user's own text goes in fields. */
static void write_tag(FILE *out, const char *key, const char *value)
{
    fprintf(out, ",%s=", key);
    text_write_escaped(out, value, ",= \\\n", (const char *const[]){"\\,", "\\=", "\\ ", "/", "_"});
}

static void write_figure(FILE *out, const char *key, int64_t value, int64_t unit)
{
    if (value >= 0 && unit == 1)
        fprintf(out, ",%s=%" PRId64 "i", key, value);
    else if (value >= 0)
        fprintf(out, ",%s=%.6f", key, (double)value / (double)unit);
}

static void write_cell(FILE *out, const struct config *config, const struct cell *cell,
                       const struct usage *usage)
{
    AUTO_FREE char *user = user_name(&cell->user);

    /* A server takes only so many values of a tag, and ids go on for ever. */
    if (config->influx_id_tag)
        write_tag(out, "id", cell->id);
    write_tag(out, "node", cell->node);
    write_tag(out, "user", user);
    fputs(" name=\"", out);
    text_write_escaped(out, cell->title, "\\\"", (const char *const[]){"\\\\", "\\\""});
    fputc('"', out);
    if (!config->influx_id_tag)
        fprintf(out, ",id=\"%s\"", cell->id);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        write_figure(out, figures[figure].key, usage->of[figure], figures[figure].unit);
}

/* Points with the same tags and time replace each other, so the nanoseconds tell cells apart. */
static void write_time(FILE *out, int64_t time, size_t distinction)
{
    fprintf(out, " %" PRId64 "%06zu\n", time, distinction % 1000000);
}

void points_write_snapshot(FILE *out, const struct snapshot *snapshot)
{
    int64_t now = clock_calendar();
    struct tally tally = snapshot_tally(snapshot);

    EACH_SUBJECT (subject, snapshot) {
        if (subject->state != CELL_LIVE)
            continue;
        fputs("jobcell_cell", out);
        write_cell(out, snapshot->config, subject->cell, &subject->usage);
        write_time(out, now,
                   snapshot->config->influx_id_tag ? 0 : (size_t)(subject - snapshot->subjects));
    }
    fputs("jobcell_node", out);
    write_tag(out, "node", snapshot->config->node);
    fprintf(out, " awaiting_deletion_bytes=%" PRId64 "i", tally.undeleted);
    write_figure(out, "held_bytes", tally.held, 1);
    write_figure(out, "claimed_gpus", tally.gpus, 1);
    for (enum cell_state state = 0; state <= CELL_HELD; state++)
        write_figure(out, cell_state_name(state), tally.cells[state], 1);
    write_time(out, now, 0);
}

void points_write_job(FILE *out, const struct config *config, const struct cell *cell,
                      const struct usage *usage)
{
    fputs("jobcell_job", out);
    write_tag(out, "outcome", cell->account.outcome ? cell->account.outcome : "lost");
    write_cell(out, config, cell, usage);
    write_figure(out, "exit_code", past_exit_code(cell), 1);
    write_figure(out, "wall_seconds", past_wall(cell), SECOND);
    write_figure(out, "cleanup_seconds", past_cleanup(cell), SECOND);
    write_figure(out, "killed_processes", cell->life.killed, 1);
    write_time(out, cell->account.ended,
               config->influx_id_tag ? 0 : strtoul(cell->generation, NULL, 16));
}
