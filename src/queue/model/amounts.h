/* Quantities of the things that the queue hands out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum supply_kind {
    CPUS,
    MEMORY,
    GPUS,
    SCRATCH,
    SUPPLY_KINDS
};

struct amounts {
    int64_t of[SUPPLY_KINDS];
};

/* The result may be negative. */
void amounts_take(struct amounts *from, struct amounts share);
/* A share fits however short the room is of what it does not ask for. */
bool amounts_fit(struct amounts share, struct amounts room);
