/* Which folders a cell makes private, and what stays in reach in them. */
#pragma once

#include "cell/request.h"

int folders_resolve(struct cell *cell, const struct request *request, const struct config *config);
