/* Asks the daemon about steps. One that is too old to have any knows of none.
 *
 * A step has the items step (its number), name, state, started, tasks, time_limit, cpus, memory and
 * gpus; once it is over, ended, exit_code, signal, cpu_us, user_us, system_us and resident; and for
 * its owner while it runs, processes, cpu_us, resident and resident_now. */
#pragma once

#include "queue/client/client.h"

/* In their order. While the job runs, its owner first gets the live figures of step=batch. */
int client_each_step(const struct strings *job, job_visitor *visit, void *context);
