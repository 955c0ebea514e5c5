/* Lets one process at a time do what many might set out to: nurse the node, or wait for one job. */
#pragma once

#include <stdint.h>

enum {
    TURN_OF_NURSE = 0, /* any other number is a job's */
    TURN_IS_TAKEN = -2,
};

/* Returns a descriptor that keeps the turn; or -1 if turns cannot be had, as on a read-only disk,
 * and all go at once. */
int turn_take(const char *node, int64_t number, int64_t deadline);
