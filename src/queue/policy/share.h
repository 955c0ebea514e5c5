/* How much of the machine a job gets, and the limits on one job. */
#pragma once

#include "job/spec.h"
#include "queue/model/machine.h"

/* Gives a new job the site's time limit, if it names none. Fails if it asks for too long. */
int share_settle_time(struct spec *spec, const struct config *config);
/* Fails if a time limit, or with 0 the lack of one, is above MaxTime. */
int share_check_time(int64_t limit, const struct config *config);
/* Fails, with a message for the submitter, if the job could never run here. */
int share_for(const struct spec *spec, const struct machine *machine, const struct config *config,
              struct amounts *share);
