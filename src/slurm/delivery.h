/* A job's stage-out, done before Slurm hears that the job is over. Afterwards Slurm takes no new
 * state or comment for it, and has already told those who wait. The teardown still does the
 * stage-out of a job that ends in any other way. */
#pragma once

#include "slurm/protocol.h"
#include "slurm/request.h"

enum delivery_moment {
    AFTER_SCRIPT,     /* the batch step has ended; the job's other nodes are asked too */
    AFTER_FIRST_STEP, /* on this node, which matters if that step is all of the job */
    WHEN_ASKED,       /* by the first node */
    WHEN_ASKED_TO_HOLD,
};

struct delivery {
    enum delivery_moment moment;
    bool job_has_failed;
    bool has_other_parts; /* of a heterogeneous job, which may have stage-outs */
    bool if_any;          /* no stage-out is known of, so the lack of a cell is no failure */
};

/* What it logs is for the job's user. Returns the verdict. */
enum message delivery_make(const struct slurm_job *job, const struct config *config,
                           const struct delivery *delivery);
