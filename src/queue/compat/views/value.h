/* What a field holds, and how each of Slurm's commands writes that. They differ: an hour is 1:00:00
 * to squeue and 01:00:00 to sacct, and what is missing is (null) to one and blank to the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A kind of listing. Each has its own names for the fields. */
enum view {
    VIEW_SQUEUE = 1,
    VIEW_SQUEUE_STEPS,
    VIEW_SINFO,
    VIEW_SACCT,
    VIEW_SSTAT,
    VIEW_SHOW_JOB,
    VIEW_SHOW_STEP,
    VIEW_SHOW_NODE,
    VIEW_SHOW_PARTITION,
    VIEW_SHOW_CONFIG,
};

enum value_kind {
    VALUE_MISSING,
    VALUE_TEXT,
    VALUE_NODES, /* text that may overflow its column */
    VALUE_NUMBER,
    VALUE_BYTES,
    VALUE_MEGABYTES, /* bytes too, but never written in a smaller unit */
    VALUE_TRES,      /* text whose "mem=" is to be followed by the number, as megabytes */
    VALUE_DATE,      /* clock_calendar, or 0 if it is not known */
    VALUE_SPAN,      /* milliseconds, or NEVER */
    VALUE_CPU_TIME,  /* milliseconds */
};

struct value {
    enum value_kind kind;
    int64_t number; /* text that has one is sorted by it */
    char *text;
};

/* NULL gives a missing value. */
struct value value_text(const char *text);
struct value value_owning(char *text);
struct value value_of(enum value_kind kind, int64_t number);
void value_free(struct value *value);
#define AUTO_VALUE __attribute__((cleanup(value_free)))

int value_compare(const struct value *a, const struct value *b);

struct style {
    enum view view;
    char unit;       /* one of KMGTP for all sizes, or 0 */
    bool keeps_unit; /* --noconvert */
};

/* Safe on a terminal. Dates follow SLURM_TIME_FORMAT. */
char *value_write(const struct value *value, const struct style *style);
