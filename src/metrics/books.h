/* The hours that each user's jobs have had in the queue over a period, from its daemon. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum hours_kind {
    CPU_HOURS,
    GPU_HOURS,
    MEMORY_HOURS, /* of one GiB */
    HOURS_KINDS
};

struct hours {
    double of[HOURS_KINDS];
};

struct user_hours {
    int64_t uid;
    char *name;
    int64_t runs; /* that began in the period */
    struct hours total;
    struct hours *bins; /* one for each of the books' */
};

struct books {
    int64_t since; /* clock_calendar */
    int64_t until;
    /* For charts: whole hours or days, in local time. There is one more start than bins. */
    int64_t *bin_starts;
    size_t bin_count;
    const char *bin_name;
    struct user_hours *users; /* those with the most GPU hours first, and then by CPU hours */
    size_t user_count;
};

/* Set the period first. */
int books_read(struct books *books);
void books_free(struct books *books);
/* Of all users. */
struct user_hours books_total(const struct books *books);
