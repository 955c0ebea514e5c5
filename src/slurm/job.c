#include "slurm/job.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "cell/survey.h"
#include "cell/sweep.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/namespace/namespace.h"
#include "resource/namespace/pin.h"
#include "resource/scratch/scratch.h"
#include "slurm/controller.h"
#include "slurm/job_cgroup.h"
#include "slurm/setback.h"
#include "slurm/shortcut.h"
#include "slurm/stepd.h"
#include "slurm/tell.h"
#include "slurm/ties.h"
#include "slurm/turns.h"

#include <errno.h>
#include <unistd.h>

/* The job's other steps have Slurm's KillWait, and more if they are slow to die. */
#define LAST_STEP_PATIENCE (10 * MINUTE)

int slurm_job_open(const struct slurm_job *job, const struct config *config, struct cell **cell)
{
    if (store_check(config) < 0)
        return -1;
    if (store_open(config, job->id, cell) < 0 && error_code() != ENOENT && error_code() != ENODATA)
        return -1;
    if (!*cell || !ties_of(*cell).is_job) {
        cell_free(cell);
        return fail_with(ENOENT, "the job has no cell on this node");
    }
    return 0;
}

bool slurm_job_has_other_steps(const struct slurm_job *job, const char *node)
{
    AUTO_STEPDS struct stepds stepds = {0};

    return stepds_find_of_job(node, job->id, &stepds) < 0 ||
           stepds_have_job(&stepds, job->id, job->stepd);
}

int slurm_job_note_stepd(const struct slurm_job *job, struct cell *cell)
{
    if (!job->stepd || cell->adoption.cgroup)
        return 0;
    cell->adoption.cgroup = job_cgroup_of_self(job->id);
    return ties_mark(cell, TIE_USED, true) < 0 ? -1 : record_note(cell, &cell->adoption.cgroup);
}

void slurm_job_end_cell(struct cell *cell)
{
    struct teardown teardown = {.unattended = true, .may_hand_over = true};

    cell_close(cell, ENDING_NONE);
    if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0 ||
        (!record_is_gone(cell) && !cell->life.deleting && cell_teardown(cell, &teardown) < 0))
        cell_log_stuck(cell);
    record_unlock(cell);
}

static bool awaits_first_task(const struct cell *cell)
{
    return !cell->staging.is_in && !ties_of(cell).refusal &&
           (cell->staging.ins.count || cell_may_be_held(cell));
}

/* A task that comes after what seemed to be the last may write more. */
static bool was_delivered_early(const struct cell *cell)
{
    return cell->staging.is_in && cell->staging.outs.count && cell->staging.out == STAGE_OUT_NONE;
}

static bool needs_preparing(const struct cell *cell)
{
    return awaits_first_task(cell) || was_delivered_early(cell);
}

static bool has_news_of_memory(const struct cell *cell)
{
    return cell->scratch.why_in_memory && !ties_of(cell).knows_of_memory;
}

static int prepare_under_lock(const struct slurm_job *job, struct cell *cell)
{
    if (cell_is_closed(cell))
        return 0;
    if (was_delivered_early(cell))
        return hold_arm(cell);
    if (!awaits_first_task(cell))
        return 0;
    if (slurm_request_name_files(job, cell) < 0)
        return fail_blaming(BLAME_NODE);
    if (cell->staging.outs.count && tell_find_output(cell) < 0)
        log_trace("cell %s: %s", cell->id, error_text());
    if (cell_stage_in(cell) == 0)
        return 0;

    /* Under the lock, so that no other task tries again. */
    const struct error cause = *error_current();

    if (cause.blame == BLAME_USER && record_annotate(cell, TIE_REFUSAL, cause.text) == 0)
        return 0;
    *error_current() = cause;
    return -1;
}

static int prepare_once(struct attempt *attempt)
{
    struct cell *cell = attempt->context;

    /* Whoever has the lock gives up on a copy that stalls. */
    for (struct retry retry = retry_until(NEVER); cell_claim(cell, 0) < 0; retry_wait(&retry))
        if (error_code() != EAGAIN || event_interrupted())
            return -1;

    int result = prepare_under_lock(attempt->job, cell);

    attempt->shortfall = cell->scratch.shortfall;
    record_unlock(cell);
    return result;
}

static int prepare_for_task(const struct slurm_job *job, const struct config *config,
                            struct cell *cell)
{
    if (has_news_of_memory(cell)) {
        scratch_tell_if_in_memory(cell);
        ties_mark(cell, TIE_KNOWS_OF_MEMORY, true);
    }
    if (!needs_preparing(cell))
        return 0;

    AUTO_CLOSE int turn = turn_take_for_job(config->node, job->id);

    if (turn == TURN_IS_TAKEN)
        return fail("it was cancelled while it was starting");
    if (setback_see_through(&(struct attempt){prepare_once, job, config, .context = cell}) == 0)
        return 0;

    const struct error cause = *error_current();

    if (awaits_first_task(cell))
        record_annotate(cell, TIE_REFUSAL, cause.text);
    *error_current() = cause;
    return -1;
}

/* Or the namespaces would end with the job's present processes. If the lock is taken, the next
 * join tries again. */
static void restore_pin_if_lost(struct cell *cell)
{
    if (!pin_is_lost(cell) || cell_claim(cell, 0) < 0)
        return;
    if (!cell_is_closed(cell) && pin_is_lost(cell) && pin_restore(cell) < 0)
        log_line("cell %s: %s", cell->id, error_text());
    record_unlock(cell);
}

int slurm_job_enter(const struct slurm_job *job, const struct config *config, bool is_task,
                    struct cell **cell)
{
    AUTO_CELL struct cell *found = NULL;

    if (slurm_job_open(job, config, &found) < 0 || slurm_job_note_stepd(job, found) < 0)
        return -1;
    if (!ties_of(found).refusal && !cell_is_closed(found) && is_task &&
        (cell_reach(found) < 0 || prepare_for_task(job, config, found) < 0))
        return -1;
    if (ties_of(found).refusal && (is_task || found->life.is_placeholder))
        return fail("%s", ties_of(found).refusal);
    if (cell_observe(found) != CELL_LIVE)
        return fail("it is ending, and takes no more steps");
    if (cell_reach(found) < 0)
        return -1;
    restore_pin_if_lost(found);
    slurm_job_leave_shortcut(found);
    *cell = TAKE(found);
    return 0;
}

/* Whether a join has nothing to do but open the pins. */
static bool is_settled(struct cell *cell)
{
    const struct ties ties = ties_of(cell);
    AUTO_FREE char *ipc_on_host = pin_path(cell, "ipc");

    return cell->state == CELL_LIVE && !cell->life.deadline && !ties.refusal &&
           !ties.stepds_inside && cell->adoption.cgroup && cell->namespaces.mount &&
           !cell->namespaces.holder.pid && access(ipc_on_host, F_OK) < 0;
}

void slurm_job_leave_shortcut(struct cell *cell)
{
    AUTO_SHORTCUT struct shortcut former = {0};

    if (record_refresh(cell) < 0 || !is_settled(cell) ||
        shortcut_read(cell->file.fd, cell->id, &former))
        return;

    AUTO_SHORTCUT struct shortcut shortcut = {
        .is_for_tasks = !has_news_of_memory(cell) && !needs_preparing(cell),
        .has_options = ties_of(cell).has_options,
        .is_confined = cell->scratch.project != 0,
        .mounts = pin_path(cell, "mnt"),
        .ipc = cell->namespaces.private_ipc ? pin_inside_path(cell) : NULL,
        .tmpdir = namespace_tmpdir(cell),
    };
    AUTO_FREE char *note = shortcut_format(&shortcut, cell->id, cell->file.bytes_read);

    if (note)
        record_add_hint(cell, note);
}

struct search {
    const char *run;
    bool found;
};

static void notice_undelivered(struct cell *cell, enum cell_state state, void *context)
{
    struct search *search = context;
    const struct ties ties = ties_of(cell);
    bool is_of_other_run = search->run && ties.run && !text_equal(search->run, ties.run);

    (void)state;
    search->found |= ties.is_job && !is_of_other_run && staging_has_failed(&cell->staging);
}

/* With both plugins, the other may have ended the cell. */
static bool is_undelivered(const struct slurm_job *job, const struct config *config)
{
    struct search search = {job->run};

    survey_cells(config, &(struct survey){job->id, .quiet = true, .visit = notice_undelivered,
                                          .context = &search});
    return search.found;
}

bool slurm_job_finish(const struct slurm_job *job, const struct config *config)
{
    AUTO_CELL struct cell *cell = NULL;
    struct child sweeper = {0};
    struct retry retry = retry_until(clock_now() + LAST_STEP_PATIENCE);

    if (slurm_job_open(job, config, &cell) < 0) {
        if (error_code() != ENOENT)
            log_line("cell %s: %s", job->id, error_text());
        return job->options && is_undelivered(job, config);
    }
    while (job->stepd && slurm_job_has_other_steps(job, cell->node)) {
        if (!retry_wait(&retry)) {
            log_line("cell %s: one of its steps is still there; a sweep will finish it", job->id);
            return false;
        }
    }
    /* Then our slurmstepd is in them too, and waits for us. Only a teardown that goes on in the
     * background could wait for it in turn. */
    if (job_cgroup_leave(job->id) && job->stepd &&
        (cell->life.is_placeholder || !cell->scratch.background_delete ||
         staging_has_failed(&cell->staging)))
        cell->adoption.superseded = true;
    slurm_job_end_cell(cell);
    sweep_start_if_due(config, &sweeper);
    child_forget(&sweeper);
    return staging_has_failed(&cell->staging);
}
