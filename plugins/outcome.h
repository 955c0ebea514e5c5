/* Asks and tells the controller how a job ends, through Slurm's library. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct outcome {
    bool is_running;
    bool is_completing;
    bool is_undelivered; /* it has the exit code of a failed stage-out */
};

/* With no answer, the job counts as running. */
struct outcome outcome_of(uint32_t job);
/* Ends the job as failed, or gives one that has ended that exit code. */
void outcome_set_undelivered(uint32_t job);
/* The same, in a process that has one thread and has not set up Slurm's library. */
void outcome_set_undelivered_from_epilog(uint32_t job);
