/* The process that does a transfer: what it and its parent share, and what it runs. */
#pragma once

#include "cell/results/transfer.h"
#include "cell/steps/step.h"
#include "linux/copy.h"

/* In shared memory. */
struct copier_outcome {
    struct copy_state state;
    _Atomic int64_t total; /* bytes; 0 if unknown */
    _Atomic bool succeeded;
    _Atomic bool skipped;
    _Atomic bool has_no_source;
    _Atomic int64_t shortfall; /* if its destination is full, but could hold the source */
    struct error error;
};

/* The context of its step. */
struct copier {
    enum direction direction;
    const char *source;
    const char *destination;
    const char *temporary;
    const struct rivalry *rivalry;
    int folders_to_make;
    bool measures;    /* somebody wants the total */
    bool only_tidies; /* removes what a copier that was killed has left */
    struct copier_outcome *outcome;
};

bool copier_spills(const struct copier *copier);
int copier_open_on_host(const struct cell *cell, const struct step *step);
int copier_main(const struct cell *cell, const struct step *step);
