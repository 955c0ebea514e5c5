/* Has a command run as a step of a job, and stands in for it: srun's end of steps/protocol.h. */
#pragma once

#include "base/text.h"

struct step_run {
    const char *job;
    const struct strings *request;
    const char *speaker; /* the name before our messages */
    bool is_quiet;       /* about having to wait */
    bool with_terminal;
    bool passes_terminal; /* our descriptors are one that was made for it */
    bool ends_on_interrupt;
};

/* Returns its exit status, or -1. Fails as client_start_step does for want of a daemon. */
int step_run(const struct step_run *run);
