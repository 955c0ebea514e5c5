/* Points in time as Slurm's commands read and write them, in the local time zone. */
#pragma once

#include "base/clock.h"

/* Which of the matching days is meant by a time with no date, or a date with no year. */
enum leaning {
    TO_FUTURE, /* as for --begin */
    TO_PAST,   /* as for sacct --starttime: today, or the latest such month */
};

/* A date, a time of day, or both:
 *
 *     2031-05-17  05/17[/31]  05.17[.31]  0517[31]  today  tomorrow
 *     9:30[:00] [AM|PM]  midnight  elevenses  noon  fika  teatime
 *
 * or now[+|-N[seconds|minutes|hours|days|weeks]], or utsSECONDS since 1970. `now` and the result
 * are values of clock_calendar. */
int slurm_date_parse(const char *text, int64_t now, enum leaning leaning, int64_t *calendar);
