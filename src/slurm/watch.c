#include "slurm/watch.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/life.h"
#include "cell/survey.h"
#include "linux/event.h"
#include "record/record.h"
#include "slurm/stepd.h"
#include "slurm/ties.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

/* A slurmstepd that is younger may not have started its tasks yet. */
#define LONGEST_START (30 * SECOND)
/* For one that was only stopped to finish its step. */
#define WAKING_PATIENCE (5 * SECOND)

/* What has been found out so far. The controller is asked only when the node cannot tell. */
struct knowledge {
    const struct watch *watch;
    int64_t began; /* clock_calendar; a cell that is younger is left alone */
    bool looked;
    bool sees_steps;
    struct stepds stepds;
    bool asked;
    bool answered;
    struct strings runs;
};

static bool controller_answers(struct knowledge *known, const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;

    if (!known->asked) {
        known->answered = controller_list_runs(&controller, &known->runs) == 0;
        if (!known->answered && known->watch->acts)
            log_line("cannot ask Slurm which jobs are over: %s", error_text());
    }
    known->asked = true;
    return known->answered;
}

static bool run_is_over(struct knowledge *known, const struct cell *cell)
{
    return controller_answers(known, cell) && !strings_contain(&known->runs, cell->id);
}

/* Since when a step has been seen with no task, or 0. The record has "PID START SINCE" for each
 * change, and the last one counts. */
static int64_t idle_since(struct cell *cell, const struct stepd *stepd, bool idle, bool may_note)
{
    AUTO_FREE char *name = text_format(TIE_IDLE_STEP "=%" PRId64 " %" PRId64 " ",
                                       stepd->process.pid, stepd->process.start);
    int64_t since = 0;

    STRINGS_EACH (item, &cell->annotations)
        if (text_after(item, name))
            since = strtoll(text_after(item, name), NULL, 10);
    if (may_note && idle != (since != 0)) {
        AUTO_FREE char *item = text_format("%s%" PRId64, name, idle ? clock_now() : 0);

        record_add(cell, &cell->annotations, item);
    }
    return idle ? since : 0;
}

/* The extern step lasts as long as its job, so only the controller can tell. */
static bool is_hung(struct knowledge *known, struct cell *cell, const struct stepd *stepd)
{
    int64_t patience = ties_of(cell).hung_step_after;
    int64_t age = process_age(stepd->process);
    bool is_extern = stepd->kind == STEP_EXTERN;
    bool idle = stepd_is_idle(stepd) && age >= MIN(patience, LONGEST_START);
    int64_t since = patience ? idle_since(cell, stepd, idle, known->watch->acts) : 0;

    return since && clock_now() >= since + patience && (!is_extern || run_is_over(known, cell));
}

/* Slurm does not notice that a batch step is gone, so its job is cancelled. */
static int end_step(const struct cell *cell, const struct stepd *stepd)
{
    const struct controller controller = ties_of(cell).controller;
    struct retry retry = retry_until(clock_now() + (stepd->stopped ? WAKING_PATIENCE : 0));

    process_ref_signal(stepd->process, SIGCONT);
    while (process_ref_alive(stepd->process) && retry_wait(&retry))
        continue;
    if (!process_ref_alive(stepd->process))
        return 0;
    if (stepd->kind == STEP_BATCH && controller_cancel(&controller, cell->id) < 0)
        return -1;
    return process_ref_end(stepd->process, clock_now() + cell->kill_timeout);
}

static void deal_with_hung_step(struct knowledge *known, struct cell *cell,
                                const struct stepd *stepd)
{
    AUTO_FREE char *problem = text_format(
        "the slurmstepd of step %s (pid %d) has hung for over %s with no task left", stepd->name,
        (int)stepd->process.pid, duration_format(ties_of(cell).hung_step_after).text);

    /* While the controller is away, a step waits to deliver its exit status. */
    if (known->watch->acts && ties_of(cell).end_hung_steps && controller_answers(known, cell)) {
        log_line("cell %s: %s; ending it", cell->id, problem);
        if (end_step(cell, stepd) == 0)
            return;
        log_line("cell %s: %s", cell->id, error_text());
    }
    known->watch->report(cell, problem, known->watch->context);
}

static void examine(struct cell *cell, enum cell_state state, void *context)
{
    struct knowledge *known = context;

    if (!ties_of(cell).is_job || state != CELL_LIVE || cell->created >= known->began)
        return;
    if (!known->looked)
        known->sees_steps = stepds_find(cell->node, &known->stepds) == 0;
    known->looked = true;
    if (!known->sees_steps)
        return;
    for (size_t i = 0; i < known->stepds.count; i++)
        if (text_equal(known->stepds.items[i].job, cell->id) &&
            is_hung(known, cell, &known->stepds.items[i]))
            deal_with_hung_step(known, cell, &known->stepds.items[i]);
    /* Every job is in this state for a moment, so it is nothing for a check to report. */
    if (known->watch->acts && !stepds_have_job(&known->stepds, cell->id, 0) &&
        run_is_over(known, cell))
        cell_close(cell, ENDING_NONE);
}

void watch_slurm_jobs(const struct config *config, const struct watch *watch)
{
    struct knowledge known = {.watch = watch, .began = clock_calendar()};

    survey_cells(config, &(struct survey){.quiet = true, .visit = examine, .context = &known});
    stepds_free(&known.stepds);
    strings_free(&known.runs);
}
