#include "base/clock.h"

#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000000;
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_calendar(void)
{
    return read_clock(CLOCK_REALTIME);
}

struct date clock_format(int64_t calendar)
{
    struct date date = {"-"};
    struct tm parts;

    if (localtime_r(&(time_t){calendar / SECOND}, &parts))
        strftime(date.text, sizeof date.text, "%F %T", &parts);
    return date;
}
