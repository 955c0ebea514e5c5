/* No job starts that could still run when a downtime begins. */
#pragma once

#include "queue/model/downtime.h"

#include <stdbool.h>

/* Whether a job that starts now and is gone by `end` keeps clear of it. */
bool downtime_allows(struct downtime downtime, int64_t now, int64_t end);
