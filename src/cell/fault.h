/* The one rule, for every scheduler, on a job whose cell could not be built.
 *
 * What the failure itself proves is believed (base/error.h). For the rest there is an experiment:
 * a trial cell that has nothing of the job's. So no mistake of a user's can take a node out of
 * service, and no fault that would fail every job is laid on one of them. */
#pragma once

#include "config/config.h"

enum fault {
    FAULT_NONE,
    FAULT_USERS,   /* the job fails */
    FAULT_PASSING, /* it waits, or goes back to its scheduler; the node stays in service */
    FAULT_NODES,   /* the same, and the node takes no more jobs until it is fit: fitness.h */
};

/* Judges the current error, once what was built has been torn down. `shortfall` is the cell's, or
 * 0. The error that is left is the one to tell. */
enum fault fault_judge(const struct config *config, int64_t shortfall);
/* For the metrics: once for each start that is refused. */
void fault_count(const struct config *config, enum fault fault);
/* Both, for a job with one try. Returns the word for its report, or NULL if the job fails. */
const char *fault_for_report(const struct config *config, int64_t shortfall);
