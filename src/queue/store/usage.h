/* What users' jobs have had: exactly for the books, and fading for the fair shares. */
#pragma once

#include "base/clock.h"
#include "queue/model/past_use.h"

/* The schema has this number too. */
#define USAGE_GRAIN (15 * MINUTE)

/* One user's, in one grain of time. */
struct usage_entry {
    int64_t time; /* its start */
    int64_t uid;
    int64_t runs;            /* that began in it */
    double of[SUPPLY_KINDS]; /* amounts times milliseconds */
};

/* Adds to what is there. */
void usage_add(const struct usage_entry *entry);
/* Goes through those that start from one time and before another, in order, until the visitor
 * returns false. */
void usage_visit(int64_t since, int64_t until,
                 bool (*visit)(const struct usage_entry *entry, void *context), void *context);
void usage_forget(int64_t before);

struct past_use usage_read_past(int64_t uid);
void usage_write_past(int64_t uid, const struct past_use *use);
