/* What a user's jobs have had, of which the older part counts less. */
#pragma once

#include "queue/model/amounts.h"

struct past_use {
    int64_t time;            /* clock_calendar, to which it has faded */
    double of[SUPPLY_KINDS]; /* amounts times milliseconds */
};
