/* How long a job can keep its share of the machine, which is what lets it pass a reserved one. */
#pragma once

#include "cell/request.h"

/* Its time limit, and all that happens in its cell before and after. 0 if there is no bound. */
int64_t span_of(const struct request *request, const struct config *config);
