/* What a cell or a step has used. One table names the figures for every output. */
#pragma once

#include "base/json.h"

enum figure {
    FIGURE_CPU,
    FIGURE_MEMORY,
    FIGURE_PEAK_MEMORY,
    FIGURE_LARGEST_PROCESS,
    FIGURE_OOM_KILLS,
    FIGURE_READ,
    FIGURE_WRITTEN,
    FIGURE_SCRATCH,
    FIGURE_PROCESSES,
    FIGURE_CPU_STALL,
    FIGURE_MEMORY_STALL,
    FIGURE_IO_STALL,
    FIGURE_GPU_BUSY,
    FIGURE_GPU_MEMORY,
    FIGURE_WORKING_SET,
    FIGURE_GPUS_IN_USE,
    FIGURE_COUNT,
};

#define MICROSECONDS INT64_C(1000000)

struct figure_kind {
    const char *key;
    int64_t unit; /* how many of what we count make one of what the key says */
    bool adds_up; /* it only grows, and the steps' sum is the cell's */
    const char *help;
};

extern const struct figure_kind figures[FIGURE_COUNT];

/* What was not measured is -1. */
struct usage {
    int64_t of[FIGURE_COUNT];
};

struct usage usage_unknown(void);
/* Takes from `other` the figures that `usage` lacks. */
void usage_fill(struct usage *usage, const struct usage *other);
/* Takes from `other` the figures that are higher. */
void usage_raise(struct usage *usage, const struct usage *other);
/* "KEY=NUMBER," for each that is known, or "-" for none. */
char *usage_format(const struct usage *usage);
/* Up to the first space or line end. Skips unknown keys, and accepts NULL. */
struct usage usage_parse(const char *text);
/* As members of an open object, for work that is over: so without the present memory. */
void usage_json(struct json *json, const struct usage *usage);
