/* When waiting jobs will start, if every job takes as long as it may and no other is submitted. */
#pragma once

#include "queue/policy/snapshot.h"

struct forecast {
    struct expected_start {
        int64_t id;
        int64_t time;
    } * starts;
    size_t count;
    bool is_blind; /* it ends because nobody knows when what runs then will end */
};

/* Plans ahead, which uses the snapshot up. It stops before that takes long. */
struct forecast forecast_make(struct snapshot *snapshot);
/* NEVER if the forecast does not reach the job. */
int64_t forecast_start_of(const struct forecast *forecast, int64_t id);
void forecast_free(struct forecast *forecast);
