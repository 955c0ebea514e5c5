/* The stretch of time that sacct looks at, and which jobs were in which state during it. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct period {
    int64_t since; /* clock_calendar */
    int64_t until;
    bool is_given;
};

/* From --starttime and --endtime. It is the last day, or all time for jobs that are named. */
int period_read(const struct strings *flags, struct period *period);
/* With no states, any will do. In a period that was not given, only the present state counts. */
bool period_has_job(const struct period *period, const struct strings *states,
                    const struct strings *job);
/* For --truncate: adds the items that cut a job's or a step's run to the period. */
void period_truncate(const struct period *period, struct strings *row);
