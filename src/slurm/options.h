/* The options that users give to sbatch, salloc and srun. They reach the node as lines of
 * NAME=VALUE, which a user can forge, so both ends check them. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum {
    LONGEST_OPTIONS = 16 << 10
};

struct job_options {
    int64_t scratch;
    int64_t shm;
    struct strings stage_ins; /* SOURCE:DEST */
    struct strings stage_outs;
};

/* Adds to `options`. The last size wins. */
int job_options_parse(const char *lines, struct job_options *options);
void job_options_free(struct job_options *options);
#define AUTO_JOB_OPTIONS __attribute__((cleanup(job_options_free)))
