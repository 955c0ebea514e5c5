/* Lets one process at a time do what many might set out to: nurse the node, or prepare one job's
 * cell. */
#pragma once

#include <stdint.h>

enum {
    TURN_OF_NURSE = 0, /* any other number is a job's */
    TURN_IS_TAKEN = -2,
};

/* Returns a descriptor that keeps the turn; or -1 if turns cannot be had, as on a read-only disk,
 * and all go at once. */
int turn_take(const char *node, int64_t number, int64_t deadline);
/* Waits for as long as it takes: whoever has it ends with the job. */
int turn_take_for_job(const char *node, const char *job);
