/* How long a job can keep its share of the machine, which is what lets it pass a reserved one. */
#pragma once

#include "cell/request.h"

/* Its time limit, and all that happens in its cell before and after. 0 if there is no bound. */
int64_t span_of(const struct request *request, const struct config *config);
/* For a job that has yet to open its files. One that runs is not counted so: that would put off the
 * reserved job's expected start by as much, and let the same jobs pass it as before. */
int64_t span_before_start(int64_t span);
