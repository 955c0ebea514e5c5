/* Steps as rows of a listing. Each has its own items, those of its job that hold for it too, and
 * `step`, which is its number or "batch". The batch step is the job's own script or command. */
#pragma once

#include "queue/compat/views/selection.h"

struct steps {
    struct strings *rows; /* the batch step comes first */
    size_t count;
};

/* A job that has not started has none. */
int steps_read(const struct strings *job, struct steps *steps);
void steps_free(struct steps *steps);
#define AUTO_STEPS __attribute__((cleanup(steps_free)))

/* Those that run, of the jobs and steps that are chosen. */
int steps_each_running(const struct selection *selection, job_visitor *visit, void *context);
