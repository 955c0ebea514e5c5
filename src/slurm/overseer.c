#include "slurm/overseer.h"

#include "slurm/delivery.h"
#include "slurm/drain.h"
#include "slurm/job_cgroup.h"
#include "slurm/ties.h"
#include "slurm/watch.h"

const struct overseer slurm_overseer = {
    .name = SLURM_OVERSEER,
    .job_cgroups = JOB_CGROUP_PATTERN,
    .watch = watch_slurm_jobs,
    .on_stuck = drain_if_due,
    .on_clean = drain_lift,
    .on_undelivered = delivery_tell_late,
};
