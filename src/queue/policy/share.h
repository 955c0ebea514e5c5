/* How much of the machine a job gets, and the limits on one job. */
#pragma once

#include "job/spec.h"
#include "queue/model/machine.h"

/* Fails, with a message for the submitter, if the job could never run here. */
int share_for(const struct spec *spec, const struct machine *machine, const struct config *config,
              struct amounts *share);
