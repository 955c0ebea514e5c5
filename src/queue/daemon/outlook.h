/* The forecast, which is kept for the next listing while nothing changes. */
#pragma once

#include "queue/policy/forecast.h"

struct daemon;
struct job;

struct outlook {
    struct forecast forecast;
    int64_t changes; /* of the database, when it was made */
    int64_t expiry;  /* clock_now */
};

const struct forecast *outlook_get(struct daemon *daemon);
/* When a job that is not stored would start if no other waited, from `earliest` on; or NEVER. */
int64_t outlook_for_trial(const struct daemon *daemon, const struct job *job, int64_t earliest);
