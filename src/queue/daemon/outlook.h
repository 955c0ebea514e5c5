/* The forecast, which is kept for the next listing while nothing changes. */
#pragma once

#include "queue/policy/forecast.h"

struct daemon;

struct outlook {
    struct forecast forecast;
    int64_t changes; /* of the database, when it was made */
    int64_t expiry;  /* clock_now */
};

const struct forecast *outlook_get(struct daemon *daemon);
