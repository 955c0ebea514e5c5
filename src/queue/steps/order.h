/* What the daemon hands a step's supervisor: the job, and srun's request. */
#pragma once

#include "job/spec.h"
#include "queue/steps/share.h"

struct order {
    /* From the daemon. */
    struct spec job;
    char *book;
    struct portion whole; /* what the job has */
    char *gpu_numbers;    /* its GPUs, where its cell does not know of them */
    char *suitable_gpus;  /* those of the step's type, named likewise or by path; NULL for all */
    bool enforces_memory;

    /* From the job's user. */
    struct strings request;
    struct step_demand demand;

    size_t size; /* about how much of our memory all this takes */
};

/* Adds to a job's items (spec_write) what order_read takes from the daemon. */
void order_write(const struct order *order, struct strings *items);
void order_write_demand(const struct step_demand *demand, struct strings *request);
/* From our descriptors: protocol.h. Free the result even after a failure. */
int order_read(struct order *order);
void order_free(struct order *order);
