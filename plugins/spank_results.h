/* The SPANK plugin's part in getting a job's results to its user: see slurm/delivery.h. */
#pragma once

#include "plugins/helper.h"
#include "plugins/spank_script.h"

#include <slurm/spank.h>

/* On a node. `call` has the job, and is on the host. */

/* Counts the step's tasks as they end. Returns whether that was the last of a job's first step. */
bool spank_results_note_exit(spank_t spank);
bool spank_results_is_script(spank_t spank);
bool spank_results_is_extern(spank_t spank);
void spank_results_deliver_after_script(struct call *call, const struct script *script);
void spank_results_deliver_after_step(struct call *call);
/* For a task that is about to start: does what its environment asks for, if anything. Returns 1 if
 * it has asked, and so is none of the job's own. */
int spank_results_serve(spank_t spank, struct call *call);

/* As srun or salloc exits, having made a job that stages out: waits until its results are there. If
 * they are not, says so and exits. */
void spank_results_await(uint32_t job, bool are_delivered_already);
