#include "slurm/delivery.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "linux/event.h"
#include "record/record.h"
#include "slurm/exemption.h"
#include "slurm/job.h"
#include "slurm/stepd.h"
#include "slurm/tell.h"
#include "slurm/ties.h"

#include <errno.h>
#include <string.h>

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

/* With `gives_up`, the stage-out counts as failed whatever has been copied. */
static int deliver_here(const struct slurm_job *job, struct cell *cell, bool gives_up)
{
    int result = 0;

    if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0)
        return -1;
    if (gives_up && !cell_is_closed(cell)) {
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

/* Returns srun's status, and adds to what the cell has `found`. */
static int ask_other_nodes(struct cell *cell)
{
    const struct ties ties = ties_of(cell);
    AUTO_STRINGS struct strings lines = {0};
    int status = controller_ask_nodes_to_deliver(&ties.controller, cell->id, ties.nodes,
                                                 &cell->user, &lines);

    STRINGS_EACH (line, &lines) {
        const char *ours =
            text_after(strstr(line, "jobcell: ") ? strstr(line, "jobcell: ") : "", "jobcell: ");
        const char *number = ours ? text_after(ours, FOUND_MARK) : NULL;

        if (number && !strings_contain(&cell->staging.found, number))
            strings_add(&cell->staging.found, text_copy(number));
        else if (ours && !number)
            log_line("%s", ours);
    }
    return status;
}

/* Returns how many of the sources have not been found. */
static int tell_of_missing_sources(const struct cell *cell, const char *where)
{
    const struct staging *staging = &cell->staging;
    int missing = 0;

    for (size_t i = 0; i < staging->outs.count; i += 2) {
        AUTO_FREE char *number = text_format("%zu", i / 2);

        if (strings_contain(&staging->found, number))
            continue;
        log_line("cell %s: --stage-out: there is no %s on %s", cell->id, staging->outs.items[i],
                 where);
        missing++;
    }
    return missing;
}

/* A step that is refused or killed says nothing of the nodes, so it is tried again. */
static int deliver_elsewhere(const struct slurm_job *job, struct cell *cell)
{
    for (int tries = 0; tries < 3 && !event_interrupted(); tries++) {
        int status = ask_other_nodes(cell);

        if (status == UNDELIVERED_STATUS)
            return -1;
        if (status == 0)
            return tell_of_missing_sources(cell, "any of the job's nodes")
                       ? deliver_here(job, cell, true)
                       : 0;
    }
    log_line("cell %s: the job's other nodes take no more steps, and stage out as it completes",
             cell->id);
    return 0;
}

/* No node of an srun hears from the others, but a mistyped source is missing on the first too. */
static void hint_at_missing_sources(const struct cell *cell)
{
    const struct ties ties = ties_of(cell);

    if (cell->staging.found.count * 2 < cell->staging.outs.count &&
        controller_node_index(&ties.controller, ties.nodes) == 0)
        tell_of_missing_sources(cell, cell->node);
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

enum message delivery_make(const struct slurm_job *job, const struct config *config,
                           enum delivery_moment moment, bool job_has_failed)
{
    AUTO_CELL struct cell *cell = NULL;

    if (slurm_job_open(job, config, &cell) < 0)
        return answer_without_cell(job, config);
    if (!cell->staging.outs.count || (moment == AFTER_FIRST_STEP && !ties_of(cell).is_one_step))
        return MESSAGE_DONE;
    /* The first node has delivered before it asked. */
    if (moment == WHEN_ASKED && ties_of(cell).is_logged)
        return MESSAGE_UNDELIVERED_HERE;

    if (job_has_failed)
        hold_note_failure(cell);

    bool spans_nodes = ties_of(cell).nodes;
    bool failed = deliver_here(job, cell, false) < 0;

    if (moment == WHEN_ASKED)
        STRINGS_EACH (number, &cell->staging.found)
            log_line(FOUND_MARK "%s", number);
    if (moment == AFTER_SCRIPT && spans_nodes)
        failed |= deliver_elsewhere(job, cell) < 0;
    if (moment == AFTER_FIRST_STEP && spans_nodes && !failed)
        hint_at_missing_sources(cell);
    if (!failed)
        return MESSAGE_DONE;
    return moment == AFTER_SCRIPT || !spans_nodes ? MESSAGE_UNDELIVERED : MESSAGE_UNDELIVERED_HERE;
}
