#include "slurm/watch.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/life.h"
#include "cell/survey.h"
#include "linux/event.h"
#include "record/bulletin.h"
#include "record/record.h"
#include "slurm/autopsy.h"
#include "slurm/drain.h"
#include "slurm/node_state.h"
#include "slurm/settings.h"
#include "slurm/standing.h"
#include "slurm/suspects.h"
#include "slurm/ties.h"
#include "slurm/vitals.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

/* A slurmstepd that is younger may not have started its tasks yet. */
#define LONGEST_START (30 * SECOND)
/* For one that was only stopped to finish its step. */
#define WAKING_PATIENCE (5 * SECOND)

/* What has been found out so far. The controller is asked only when the node cannot tell. */
struct knowledge {
    const struct watch *watch;
    struct config config; /* Slurm's, as it is now */
    int64_t began;        /* clock_calendar; a cell that is younger is left alone */
    struct stepds stepds;
    bool asked;
    bool answered;
    struct strings runs;
    struct strings hung_jobs; /* one for each step */
    struct strings ended;     /* items: JOB=when its hung step began, by clock_calendar */
};

static bool controller_answers(struct knowledge *known, const struct controller *controller)
{
    if (!known->asked) {
        known->answered = controller_list_runs(controller, &known->runs) == 0;
        if (!known->answered && known->watch->acts)
            log_line("cannot ask Slurm which jobs are over: %s", error_text());
    }
    known->asked = true;
    return known->answered;
}

static bool run_is_over(struct knowledge *known, const struct controller *controller,
                        const char *job)
{
    return controller_answers(known, controller) && !strings_contain(&known->runs, job);
}

/* The controller never hears that a step is gone unless its slurmstepd says so. It would keep the
 * step's CPUs for as long as the job lasts, and a cancelled srun would claim success. */
static int cancel_its_job(const struct controller *controller, const struct stepd *stepd)
{
    struct standing standing;

    /* It shuts its socket only after it has said so, and no later run starts here before that. */
    if (stepd->kind == STEP_EXTERN || !stepd->listens)
        return 0;
    if (standing_ask(controller, stepd->job, &standing) < 0)
        return -1;
    if (!standing.is_running)
        return 0;

    int is_listed = stepd->kind == STEP_BATCH
                        ? 1
                        : standing_has_step(controller, &standing, strchr(stepd->name, '.'));

    if (is_listed <= 0)
        return is_listed;

    AUTO_FREE char *reason = text_format(
        "jobcell: cancelled, since its slurmstepd hung at the end of step %s", stepd->name);

    return standing_cancel(controller, &standing, reason);
}

static int end_step(struct knowledge *known, const struct stepd *stepd, const struct vitals *vitals)
{
    const struct controller controller = controller_of(&known->config);
    struct retry retry = retry_until(clock_now() + (vitals->is_stopped ? WAKING_PATIENCE : 0));

    /* The controller may have been slow to answer. */
    if (process_ref_alive(stepd->process) && vitals_take(stepd).pulse != vitals->pulse)
        return fail("it has moved after all");
    process_ref_signal(stepd->process, SIGCONT);
    while (process_ref_alive(stepd->process) && retry_wait(&retry))
        continue;
    if (!process_ref_alive(stepd->process))
        return 0;
    if (cancel_its_job(&controller, stepd) < 0)
        return -1;
    return process_ref_end(stepd->process, clock_now() + known->config.kill_timeout);
}

struct rivals {
    const struct strings *ended;
    bool found;
};

static void notice_other_cause(struct cell *cell, enum cell_state state, void *context)
{
    struct rivals *rivals = context;

    rivals->found |= (state == CELL_STUCK ||
                      (state == CELL_STOPPING && cell->life.kill_at && !cell->life.deleting)) &&
                     !items_text(rivals->ended, cell->id, NULL);
}

/* Most releases do not say which step they could not kill, so no other may be in question. */
static void lift_slurms_drain(const struct knowledge *known)
{
    const struct controller controller = controller_of(&known->config);
    struct rivals rivals = {&known->ended};

    if (known->hung_jobs.count ||
        survey_cells(&known->config, &(struct survey){.quiet = true,
                                                      .visit = notice_other_cause,
                                                      .context = &rivals}) != 0 ||
        rivals.found)
        return;
    STRINGS_EACH (item, &known->ended) {
        AUTO_FREE char *job = text_copy_part(item, strcspn(item, "="));
        int taken = node_state_take_over(&controller, job, items_number(&known->ended, job, 0),
                                         "a hung slurmstepd has been ended");

        if (taken < 0)
            log_line("cannot look for a drain of Slurm's: %s", error_text());
        else if (taken)
            drain_review(&known->config);
    }
}

/* While the controller is away, a step waits to deliver its exit status. */
static bool may_end(struct knowledge *known, const struct stepd *stepd)
{
    const struct config *config = &known->config;
    const struct controller controller = controller_of(config);

    if (!known->watch->acts || config->is_broken || !controller_answers(known, &controller))
        return false;
    return config_sets(config, "EndHungSteps") ? config->end_hung_steps
                                               : run_is_over(known, &controller, stepd->job);
}

/* Returns whether it is still there. */
static bool deal_with_hung_step(struct knowledge *known, const struct stepd *stepd,
                                const struct vitals *vitals, struct suspect *suspect)
{
    AUTO_FREE char *problem =
        text_format("the slurmstepd of step %s (pid %d) has hung for over %s with %s", stepd->name,
                    (int)stepd->process.pid, duration_format(known->config.hung_step_after).text,
                    vitals->activity == ACTIVITY_IDLE ? "no task left" : "its job over");

    if (known->watch->acts && !TAKE_AND_LEAVE(suspect->is_documented, true))
        autopsy_keep(&known->config, stepd, problem);
    if (may_end(known, stepd)) {
        int64_t began = clock_calendar() - process_age(stepd->process);

        log_line("cell %s: %s; ending it", stepd->job, problem);
        if (end_step(known, stepd, vitals) == 0) {
            items_add_number(&known->ended, stepd->job, began);
            bulletin_count(&known->config, BULLETIN_ENDED_STEPS);
            return false;
        }
        log_line("cell %s: %s", stepd->job, error_text());
    }
    strings_add(&known->hung_jobs, text_copy(stepd->job));
    known->watch->report(stepd->job, problem, known->watch->context);
    return true;
}

static bool is_idle(struct knowledge *known, const struct stepd *stepd, const struct vitals *vitals)
{
    const struct controller controller = controller_of(&known->config);

    if (vitals->activity == ACTIVITY_AT_WORK ||
        process_age(stepd->process) < MIN(known->config.hung_step_after, LONGEST_START))
        return false;
    if (vitals->activity == ACTIVITY_IDLE)
        return true;
    /* Nearly every extern step gets here, and one whose job has other steps is no suspect yet. */
    if (stepd->kind == STEP_EXTERN && !vitals->is_stopped &&
        stepds_have_job(&known->stepds, stepd->job, (pid_t)stepd->process.pid))
        return false;
    return run_is_over(known, &controller, stepd->job);
}

static void watch_steps(struct knowledge *known)
{
    const struct config *config = &known->config;
    AUTO_STRINGS struct strings before = suspects_read(config);
    AUTO_STRINGS struct strings after = {0};

    for (size_t i = 0; config->hung_step_after && i < known->stepds.count; i++) {
        const struct stepd *stepd = &known->stepds.items[i];
        const struct vitals vitals = vitals_take(stepd);
        struct suspect suspect = suspects_find(&before, stepd->process, vitals.pulse);

        if (is_idle(known, stepd, &vitals) &&
            (clock_now() < suspect.since + config->hung_step_after ||
             deal_with_hung_step(known, stepd, &vitals, &suspect)))
            suspects_add(&after, &suspect);
    }
    if (!known->watch->acts)
        return;
    suspects_write(config, &after);
    bulletin_set_number(config, BULLETIN_HUNG_STEPS, (int64_t)known->hung_jobs.count);
}

static bool has_step_left(const struct knowledge *known, const char *job)
{
    for (size_t i = 0; i < known->stepds.count; i++)
        if (text_equal(known->stepds.items[i].job, job) && known->stepds.items[i].listens &&
            process_ref_alive(known->stepds.items[i].process))
            return true;
    return false;
}

static void attend_cell(struct cell *cell, enum cell_state state, void *context)
{
    struct knowledge *known = context;
    bool is_hung = strings_contain(&known->hung_jobs, cell->id);

    if (!ties_of(cell).is_job || state != CELL_LIVE || cell->created >= known->began)
        return;
    /* It keeps a launch that is on its way from starting a job that has been requeued. */
    if (cell->life.is_placeholder && cell->created > known->began - LONGEST_START)
        return;
    if (cell->life.is_hung != is_hung) {
        cell->life.is_hung = is_hung;
        record_note(cell, &cell->life.is_hung);
    }

    const struct controller controller = ties_of(cell).controller;

    if (!has_step_left(known, cell->id) && run_is_over(known, &controller, cell->id))
        cell_close(cell, ENDING_NONE);
}

static void notice_job(struct cell *cell, enum cell_state state, void *context)
{
    (void)state;
    /* For a cell that has no ties, that would go looking for slurm.conf. */
    *(bool *)context |= cell->annotations.count && ties_of(cell).is_job;
}

/* Returns whether this is one of Slurm's nodes, with jobcell. A cell of an earlier release may be
 * the only sign of that. */
static bool load_settings(const struct config *callers, struct config *config)
{
    bool has_jobs = false;

    if (slurm_has_switched()) {
        slurm_config_load_as_noted(config, callers->node, SCRUTINY_VALIDATE);
    } else {
        survey_cells(callers,
                     &(struct survey){.quiet = true, .visit = notice_job, .context = &has_jobs});
        if (has_jobs)
            slurm_config_discover(config, callers->node);
    }
    return config->state_dir;
}

void watch_slurm_jobs(const struct config *config, const struct watch *watch)
{
    struct knowledge known = {.watch = watch, .began = clock_calendar()};

    if (load_settings(config, &known.config) && stepds_find_all(config->node, &known.stepds) == 0) {
        watch_steps(&known);
        /* Every job has no step for a moment, so that is nothing for a check to report. */
        if (watch->acts)
            survey_cells(config,
                         &(struct survey){.quiet = true, .visit = attend_cell, .context = &known});
        if (known.ended.count)
            lift_slurms_drain(&known);
    }
    stepds_free(&known.stepds);
    strings_free(&known.runs);
    strings_free(&known.ended);
    strings_free(&known.hung_jobs);
    config_free(&known.config);
}
