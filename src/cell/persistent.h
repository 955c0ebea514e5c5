/* `create`: a cell that lives, with no supervisor, until it is destroyed or its time is up. */
#pragma once

#include "cell/request.h"

/* Logs its own failure, and then leaves nothing. */
int persistent_create(struct cell *cell, const struct config *config);
