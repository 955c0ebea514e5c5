/* Jobs that run outside any cell on this node, as they would with no plugin. */
#pragma once

#include "slurm/request.h"

/* For a job that has no cell: why it is to get none, or NULL. */
const char *exemption_of(const struct slurm_job *job, const struct config *config);
/* As one of its processes stays outside. Should cells be turned on, its later steps must stay there
 * too, or they would not see the files that it has made. */
void exemption_note_use(const struct config *config);
/* srun --no-allocate has no job, and nothing would end its cell. */
bool exemption_is_unallocated(const struct slurm_job *job);
