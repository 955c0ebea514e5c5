/* Decides which of the host's paths in the private folders the job can still reach, beyond its
 * working directory and the config's PassThrough. */
#pragma once

#include "cell/request.h"

/* Those of --pass-through. One that is missing is made, for the job to write. */
int reach_add_required(struct cell *cell, const struct strings *paths);

/* For the caller's own cell: what their environment points to. A socket or a FIFO is the host's
 * own. A credential is copied, since programs renew one by replacing the file. */
void reach_add_session(struct cell *cell);
