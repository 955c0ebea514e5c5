/* A batch job's first node has the others deliver too, through a step whose tasks bring them a
 * request (protocol.h). What they say is logged, for the job's user. */
#pragma once

#include "record/cell.h"
#include "slurm/request.h"

enum answer {
    ANSWER_DELIVERED,
    ANSWER_UNDELIVERED,
    ANSWER_NO_SOURCE, /* on any of them; they have been asked to hold their files */
    ANSWER_NONE,      /* they take no steps, as when the job has been cancelled */
};

/* Those of the cell's own job, its own node too. */
enum answer other_nodes_deliver(const struct cell *cell);
/* Those of the later parts of a heterogeneous job, which alone know whether they have a stage-out.
 * It needs no cell here. Fails if one of those has. */
int other_parts_deliver(const struct slurm_job *job, const struct config *config);
