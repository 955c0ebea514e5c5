/* Where a job stands with the controller, and the few ways in which a node changes that. */
#pragma once

#include "slurm/controller.h"

struct standing {
    bool is_running; /* on this node, or suspended there; the rest is known only then */
    char name[48];   /* stands for it alone, where its id might for a whole array */
    char whole[48];  /* the same, with all the parts of a heterogeneous job */
    int64_t uid;
    int64_t restarts;
    bool is_batch;
    bool script_is_here;
    bool may_requeue;
    bool spans_nodes;
    bool has_time_limit;
    bool is_young; /* it has run for less than a minute */
};

int standing_ask(const struct controller *controller, const char *job, struct standing *standing);
/* Whether the controller takes a step, such as ".0", for running. Fails without an answer. */
int standing_has_step(const struct controller *controller, const struct standing *standing,
                      const char *step);

/* Also one that has asked not to be, which is as before afterwards. It is not held. */
int standing_requeue(const struct controller *controller, const struct standing *standing);
/* Adds a minute to its time limit. */
int standing_extend(const struct controller *controller, const struct standing *standing);
/* In its comment, and on the terminal of its srun or salloc. */
void standing_tell_user(const struct controller *controller, const struct standing *standing,
                        const char *text);
/* Tells its user why. */
int standing_cancel(const struct controller *controller, const struct standing *standing,
                    const char *reason);
