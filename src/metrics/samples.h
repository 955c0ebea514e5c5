/* A cell's usage over time, in DATA/NODE/samples/ID@GENERATION. */
#pragma once

#include "metrics/snapshot.h"

/* Stores what the last look brought. An older cell gets fewer lines, each with the highest figures
 * since the one before, so that a month takes some five thousand. */
int samples_store(const struct config *config, struct subject *subject);
/* Deletes those that were written to longest ago, down to HistorySize. */
void samples_prune(const struct config *config);

struct samples {
    struct sample {
        int64_t time; /* clock_calendar */
        struct usage usage;
    } * items;
    size_t count;
};

/* None if there is no such file. */
struct samples samples_load(const struct config *config, const struct cell *cell);
/* Skips what is torn or out of order. Cuts up the text. */
struct samples samples_parse(char *text);
/* The cell's account, with what only samples show: the highest of each, and the GPUs' mean. */
struct usage samples_total(const struct samples *samples, const struct cell *cell);
void samples_free(struct samples *samples);

#define AUTO_SAMPLES __attribute__((cleanup(samples_free)))
