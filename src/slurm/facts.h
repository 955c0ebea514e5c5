/* What the controller knows of a job and a plugin cannot see. Asking costs it two requests, so that
 * is done only for jobs that need it. */
#pragma once

#include "slurm/controller.h"

#define FACT_PART "JOBCELL_PART" /* of a heterogeneous job, from 0 */
#define FACT_NODES "SLURM_JOB_NODELIST"

/* Items (base/items.h), named as Slurm names them for its own plugin's hooks. */
int facts_ask(const struct controller *controller, const char *job, bool has_sluid,
              struct strings *facts);
/* Those that only the lines of `scontrol --details show job` have. */
void facts_parse_details(const struct strings *lines, const char *node, struct strings *facts);
