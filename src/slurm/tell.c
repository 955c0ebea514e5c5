#include "slurm/tell.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "record/record.h"
#include "slurm/output_file.h"
#include "slurm/ties.h"

#include <inttypes.h>

/* Its plain id would stand for the whole array, if it is the array's own. */
static char *job_name(const struct cell *cell)
{
    char *task = staging_task_name(&cell->staging);

    return task ? task : text_copy(cell->id);
}

static void comment(const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_FREE char *job = job_name(cell);
    AUTO_FREE char *address = hold_address(cell);
    const char *run =
        ties_of(cell).run ? ties_of(cell).run : items_text(&cell->staging.values, "r", "0");
    /* The comment outlives a requeue. */
    AUTO_FREE char *what = text_format("jobcell: the stage-out of run %s failed", run);
    AUTO_FREE char *text =
        cell->hold.since ? text_format("%s, see: jobcell fetch %s held-%s", what, address, cell->id)
                         : text_format("%s on %s", what, cell->node);

    if (controller_add_comment(&controller, job, text) < 0)
        log_trace("cell %s: %s", cell->id, error_text());
}

static char *describe(const struct cell *cell)
{
    if (cell->hold.since)
        return hold_describe(cell);
    return text_format("cell %s: its stage-out failed on %s, and its files could not be kept",
                       cell->id, cell->node);
}

void tell_at_once(struct cell *cell)
{
    bool is_decided = cell->hold.since || cell->staging.has_failed;
    AUTO_FREE char *description =
        is_decided ? describe(cell)
                   : text_format("cell %s: %s; see `jobcell held` once the job is over", cell->id,
                                 error_text());

    if (ties_of(cell).is_logged)
        return;
    log_line("%s", description);
    comment(cell);
    if (is_decided)
        ties_mark(cell, TIE_LOGGED, true);
}

/* The path is noted, since the controller forgets a job minutes after its end. */
static int put_in_output(struct cell *cell)
{
    const char *noted = ties_of(cell).output;
    AUTO_FREE char *path = noted ? text_copy(noted) : output_file_find(cell);
    AUTO_FREE char *description = describe(cell);
    AUTO_FREE char *text = text_format("jobcell: %s\n", description);
    /* The rest of a hold's description may have changed since it was logged. */
    AUTO_FREE char *mark = cell->hold.since ? hold_address(cell) : text_copy(description);

    if (!path)
        return -1;
    if (!noted)
        record_annotate(cell, TIE_OUTPUT, path);
    if (*path && output_file_add(cell, path, text, mark) < 0)
        return -1;
    ties_mark(cell, TIE_TOLD, true);
    return 0;
}

void tell_in_output(struct cell *cell)
{
    if (ties_of(cell).is_told)
        return;
    /* A job that has been requeued still takes one. */
    if (!ties_of(cell).is_logged)
        comment(cell);
    if (put_in_output(cell) < 0)
        log_line("cell %s: cannot tell its user: %s%s", cell->id, error_text(),
                 cell->hold.since ? "; will retry" : "");
}

static bool is_retry_due(const struct cell *cell)
{
    const struct ties ties = ties_of(cell);

    return cell->state == CELL_HELD && cell->staging.out != STAGE_OUT_NONE && !ties.is_told &&
           clock_calendar() - ties.retried_at >= ties.retried_at - cell->hold.since;
}

void tell_again_if_due(struct cell *cell)
{
    if (!is_retry_due(cell) || cell_claim(cell, 0) < 0)
        return;
    if (!record_is_gone(cell) && is_retry_due(cell)) {
        AUTO_FREE char *now = text_format("%" PRId64, clock_calendar());

        record_annotate(cell, TIE_RETRIED_AT, now);
        if (put_in_output(cell) < 0)
            log_trace("cell %s: cannot tell its user: %s", cell->id, error_text());
    }
    record_unlock(cell);
}
