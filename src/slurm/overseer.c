#include "slurm/overseer.h"

#include "base/log.h"
#include "base/memory.h"
#include "slurm/delivery.h"
#include "slurm/drain.h"
#include "slurm/job_cgroup.h"
#include "slurm/standing.h"
#include "slurm/ties.h"
#include "slurm/watch.h"

/* It would go on without its files, and its next step would get a new, empty cell. */
static void cancel_its_job(struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_FREE char *reason =
        text_format("jobcell: cancelled, since its cell on %s was destroyed", cell->node);
    struct standing standing;

    if (standing_ask(&controller, cell->id, &standing) < 0 ||
        (standing.is_running && standing_cancel(&controller, &standing, reason) < 0))
        log_line("cell %s: cannot cancel its job: %s; if it still runs, use scancel", cell->id,
                 error_text());
    else if (standing.is_running)
        log_line("cell %s: its job was running, and has been cancelled", cell->id);
}

const struct overseer slurm_overseer = {
    .name = SLURM_OVERSEER,
    .job_cgroups = JOB_CGROUP_PATTERN,
    .watch = watch_slurm_jobs,
    .on_destroy = cancel_its_job,
    .on_stuck = drain_if_due,
    .on_clean = drain_lift,
    .on_undelivered = delivery_tell_late,
};
