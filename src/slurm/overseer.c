#include "slurm/overseer.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "slurm/drain.h"
#include "slurm/job.h"
#include "slurm/job_cgroup.h"
#include "slurm/standing.h"
#include "slurm/tell.h"
#include "slurm/ties.h"
#include "slurm/watch.h"

/* The id may be another run's by now, or another job's. */
static bool is_its_run(const struct cell *cell, const struct standing *standing)
{
    const char *run = ties_of(cell).run;

    return standing->is_running && standing->uid == cell->user.uid &&
           (!run || number_read(run, NULL) == standing->restarts);
}

static int cancel_if_running(const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_FREE char *reason =
        text_format("jobcell: cancelled, since its cell on %s was destroyed", cell->node);
    struct standing standing;

    if (standing_ask(&controller, cell->id, &standing) < 0)
        return -1;
    if (!is_its_run(cell, &standing))
        return 0;
    if (standing_cancel(&controller, &standing, reason) < 0)
        return -1;
    log_line("cell %s: its job was running, and has been cancelled", cell->id);
    return 0;
}

/* The job would go on without its files, and its next step would get a new, empty cell, whose
 * stage-out would replace this one's. Without the controller, a job that has no step here is over.
 */
static int end_its_job(struct cell *cell)
{
    if (cancel_if_running(cell) == 0)
        return 0;

    const struct error cause = *error_current();

    if (!slurm_job_has_other_steps(&(struct slurm_job){.id = cell->id}, cell->node))
        return 0;
    return fail("it stays, since its job has steps here and cannot be cancelled: %s", cause.text);
}

const struct overseer slurm_overseer = {
    .name = SLURM_OVERSEER,
    .job_cgroups = JOB_CGROUP_PATTERN,
    .watch = watch_slurm_jobs,
    .on_destroy = end_its_job,
    .on_stuck = drain_if_due,
    .on_clean = drain_lift,
    .on_undelivered = tell_in_output,
    .on_held = tell_again_if_due,
};
