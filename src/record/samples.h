/* A cell's usage over time, in DATA/NODE/samples/ID@GENERATION. metrics/samples.h writes it. */
#pragma once

#include "record/cell.h"
#include "record/usage.h"

#define SAMPLES_HEAD "jobcell-samples 1\n"

struct samples {
    struct sample {
        int64_t time; /* clock_calendar */
        struct usage usage;
    } * items;
    size_t count;
};

char *samples_path(const char *data_dir, const char *node, const char *name);
/* NULL, or none, if there is no such file. `data_dir` may be NULL. */
char *samples_read(const char *data_dir, const struct cell *cell);
struct samples samples_load(const char *data_dir, const struct cell *cell);
/* Skips what is torn or out of order. Cuts up the text. */
struct samples samples_parse(char *text);
/* The cell's account, with what only samples show: the highest of each, and the GPUs' mean. */
struct usage samples_total(const struct samples *samples, const struct cell *cell);
void samples_free(struct samples *samples);

#define AUTO_SAMPLES __attribute__((cleanup(samples_free)))
