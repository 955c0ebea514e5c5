/* Time, in milliseconds. A deadline is a value of clock_now, the same in every process. */
#pragma once

#include <stdint.h>

#define NEVER INT64_MAX
#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Since boot; never jumps, and is the same in every time namespace. */
int64_t clock_now(void);
/* What our time namespace adds to the kernel's times since boot, such as those in /proc. */
int64_t clock_boot_offset(void);
/* Since 1970, for what must outlive a reboot. */
int64_t clock_calendar(void);

struct date {
    char text[32];
};

/* A value of clock_calendar in local time, such as 2031-05-17 09:30:00. */
struct date clock_format(int64_t calendar);
/* The same as 2031-05-17T09:30:00. */
struct date clock_format_iso(int64_t calendar);
