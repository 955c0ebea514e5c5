/* What the machine has to give, and which limits its cells can enforce. */
#pragma once

#include "base/text.h"
#include "queue/model/amounts.h"

struct machine {
    struct amounts capacity;
    int64_t most_scratch; /* that a job may ask for; the capacity may grow to it */
    bool has_cores;       /* a real CPU for each that it hands out */
    bool enforces_memory;
    bool enforces_cpus;
    bool enforces_gpus; /* or else they are only counted */
    char *unfenced;     /* why not, if this is root's queue and has real ones; or NULL */
    struct strings gpu_types;
};
