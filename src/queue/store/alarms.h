/* The times that submissions wait for, as values of clock_calendar. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct alarm {
    int64_t submission;
    int64_t need; /* whose delay is over then, or 0 for the submission's own `begin` */
    int64_t time;
};

/* Replaces an earlier one for the same thing. */
void alarms_set(struct alarm alarm);
void alarms_drop(struct alarm alarm);
/* The earliest that is not dormant. Returns whether there is one. */
bool alarms_read_next(struct alarm *alarm);

/* While all of a submission's jobs have ended, only a requeue could make its alarms matter. */
void alarms_set_dormant(int64_t submission, bool dormant);
