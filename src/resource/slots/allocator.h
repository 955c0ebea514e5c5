/* Chooses CPUs and GPUs out of those that are free, for a cell that claims its own and for a
 * scheduler that reserves them. These are pure functions: the caller knows what is taken. */
#pragma once

#include "base/text.h"
#include "linux/cpus.h"

#include <stdint.h>

enum grain {
    GRAIN_CORES,   /* no core is shared with anybody, so more CPUs may be given than were wanted */
    GRAIN_THREADS, /* exactly as many as were wanted, breaking into as few free cores as can be */
};

/* Chooses `count` CPUs: on one NUMA node if they fit, and otherwise on as few as can be. Returns
 * how many there were to choose from, and chooses none if those were too few. */
int64_t allocate_cpus(const struct topology *topology, const cpu_set_t *taken, int64_t count,
                      enum grain grain, cpu_set_t *chosen);

/* The same for GPUs: the first of `pool` that are not in `taken`. */
int64_t allocate_gpus(const struct strings *pool, const struct strings *taken, int64_t count,
                      struct strings *chosen);
