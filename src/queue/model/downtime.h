/* A time in which no job may run. */
#pragma once

#include <stdint.h>

/* As values of clock_calendar. Both are 0 if none is planned, and the end may be NEVER. */
struct downtime {
    int64_t start;
    int64_t end;
};
