#include "slurm/tell.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "record/record.h"
#include "resource/scratch/label.h"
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
                         : text_format("%s on %s%s", what, cell->node,
                                       hold_is_wanted(cell) ? ", see: jobcell held" : "");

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

int tell_find_output(struct cell *cell)
{
    char **path = &cell->staging.job_output;

    if (*path || ties_of(cell).is_one_step)
        return 0;
    if (output_file_find(cell, path) < 0)
        return -1;
    if (*path) {
        label_note(cell, path);
        record_note(cell, path);
    }
    return 0;
}

static int write_to_output(const struct cell *cell)
{
    const struct staging *staging = &cell->staging;
    AUTO_FREE char *description = describe(cell);
    AUTO_FREE char *problem = staging->problem ? text_printable(staging->problem) : NULL;
    AUTO_FREE char *text =
        problem ? text_format("jobcell: cell %s: %s\njobcell: %s\n", cell->id, problem, description)
                : text_format("jobcell: %s\n", description);
    /* The rest of a hold's description may have changed since it was logged. */
    AUTO_FREE char *mark = cell->hold.since ? hold_address(cell) : text_copy(description);

    return output_file_add(cell, staging->job_output, text, mark);
}

static int put_in_output(struct cell *cell)
{
    if (tell_find_output(cell) < 0 || (cell->staging.job_output && write_to_output(cell) < 0))
        return -1;
    ties_mark(cell, TIE_IN_OUTPUT, true);
    return 0;
}

void tell_in_output(struct cell *cell)
{
    if (ties_of(cell).is_in_output)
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
    int64_t age = clock_calendar() - cell->hold.since;

    if (cell->state != CELL_HELD || cell->staging.out == STAGE_OUT_NONE || ties.is_in_output)
        return false;
    /* The controller has forgotten the job by then, and says so just as if it were down. */
    if (!cell->staging.job_output && age > DAY)
        return false;
    /* Each try comes when the hold is twice as old as at the last. */
    return age >= 2 * (ties.retried_at - cell->hold.since);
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
