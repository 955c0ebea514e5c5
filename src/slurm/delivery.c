#include "slurm/delivery.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "record/record.h"
#include "slurm/exemption.h"
#include "slurm/job.h"
#include "slurm/other_nodes.h"
#include "slurm/stepd.h"
#include "slurm/tell.h"
#include "slurm/ties.h"

#include <errno.h>

/* When in doubt: yes. */
static bool has_running_steps(const struct slurm_job *job, const char *node)
{
    AUTO_STEPDS struct stepds stepds = {0};

    if (stepds_find_of_job(node, job->id, &stepds) < 0)
        return true;
    for (const struct stepd *stepd = stepds.items; stepd && stepd < stepds.items + stepds.count;
         stepd++)
        if (stepd->kind == STEP_OF_TASKS && stepd->has_tasks && stepd->process.pid != job->stepd)
            return true;
    return false;
}

enum effort {
    TRY,
    GIVE_UP, /* the stage-out counts as failed, whatever has been copied */
};

static int deliver_here(const struct slurm_job *job, struct cell *cell, enum effort effort)
{
    int result = 0;

    if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0)
        return -1;
    if (effort == GIVE_UP && !cell_is_closed(cell)) {
        cell->staging.out = STAGE_OUT_FAILED;
        record_note(cell, &cell->staging.out);
    }
    if (!cell_is_closed(cell))
        result = cell_stage_out(cell, !has_running_steps(job, cell->node));
    if (result < 0)
        tell_at_once(cell);
    record_unlock(cell);
    return result;
}

static bool has_source(const struct cell *cell, size_t index)
{
    AUTO_FREE char *number = text_format("%zu", index);

    return strings_contain(&cell->staging.found, number);
}

static void report_sources(const struct cell *cell)
{
    const struct strings *outs = &cell->staging.outs;

    for (size_t i = 0; i < outs->count / 2; i++)
        if (has_source(cell, i))
            log_line(FOUND_MARK "%zu", i);
        else
            log_line(LACKS_MARK "%zu %s", i, outs->items[2 * i]);
}

/* Where nothing is heard from the other nodes: a mistyped source is missing on the first too. */
static void hint_at_missing_sources(const struct cell *cell)
{
    const struct strings *outs = &cell->staging.outs;

    for (size_t i = 0; i < outs->count / 2; i++)
        if (!has_source(cell, i))
            log_line("cell %s: --stage-out: there is no %s on %s", cell->id, outs->items[2 * i],
                     cell->node);
}

static int deliver_on_all_nodes(const struct slurm_job *job, struct cell *cell)
{
    int result = deliver_here(job, cell, TRY);
    enum answer answer = ties_of(cell).nodes ? other_nodes_deliver(cell) : ANSWER_DELIVERED;

    if (answer == ANSWER_NO_SOURCE)
        return deliver_here(job, cell, GIVE_UP);
    if (answer == ANSWER_NONE && result == 0)
        hint_at_missing_sources(cell);
    return answer == ANSWER_UNDELIVERED ? -1 : result;
}

static enum message after_only_step(const struct slurm_job *job, struct cell *cell)
{
    if (deliver_here(job, cell, TRY) < 0)
        return ties_of(cell).nodes ? MESSAGE_UNDELIVERED_HERE : MESSAGE_UNDELIVERED;

    const struct ties ties = ties_of(cell);

    if (ties.nodes && cell->staging.found.count * 2 < cell->staging.outs.count &&
        controller_node_index(&ties.controller, ties.nodes) == 0)
        hint_at_missing_sources(cell);
    return MESSAGE_DONE;
}

static enum message when_asked(const struct slurm_job *job, struct cell *cell, bool to_hold)
{
    /* A node that has run no task has nothing to hold. */
    enum effort effort = to_hold && cell->staging.is_in ? GIVE_UP : TRY;
    /* The first node has delivered before it asked. */
    int result = ties_of(cell).is_logged ? -1 : deliver_here(job, cell, effort);

    /* One that is all of its part has failed already if it lacks a source. */
    if (ties_of(cell).nodes || !cell->staging.is_in)
        report_sources(cell);
    return result < 0 ? MESSAGE_UNDELIVERED_HERE : MESSAGE_DONE;
}

/* After the failure to open it. Whoever has ended the cell has staged out too. */
static enum message answer_without_cell(const struct slurm_job *job, const struct config *config)
{
    const struct error cause = *error_current();

    if (cause.code == ENOENT && exemption_of(job, config))
        return MESSAGE_DONE;
    log_line("cell %s: cannot stage out: %s; if a result is missing once the job is over, see "
             "`jobcell held`",
             job->id, cause.text);
    return MESSAGE_UNDELIVERED_HERE;
}

static enum message deliver_own_part(const struct slurm_job *job, const struct config *config,
                                     const struct delivery *delivery)
{
    AUTO_CELL struct cell *cell = NULL;

    if (slurm_job_open(job, config, &cell) < 0)
        return delivery->if_any ? MESSAGE_DONE : answer_without_cell(job, config);
    if (!cell->staging.outs.count ||
        (delivery->moment == AFTER_FIRST_STEP && !ties_of(cell).is_one_step))
        return MESSAGE_DONE;
    if (delivery->job_has_failed)
        hold_note_failure(cell);
    if (delivery->moment == AFTER_SCRIPT)
        return deliver_on_all_nodes(job, cell) < 0 ? MESSAGE_UNDELIVERED : MESSAGE_DONE;
    if (delivery->moment == AFTER_FIRST_STEP)
        return after_only_step(job, cell);
    return when_asked(job, cell, delivery->moment == WHEN_ASKED_TO_HOLD);
}

enum message delivery_make(const struct slurm_job *job, const struct config *config,
                           const struct delivery *delivery)
{
    enum message verdict = deliver_own_part(job, config, delivery);

    if (delivery->has_other_parts && other_parts_deliver(job, config) < 0)
        return MESSAGE_UNDELIVERED;
    return verdict;
}
