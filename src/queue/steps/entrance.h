/* What a step's first process does in the cell, as the job's user: it takes on srun's environment,
 * learns what it has been given, and becomes the launcher. */
#pragma once

#include "cell/steps/step.h"
#include "queue/steps/order.h"

struct entrance {
    const struct order *order;
    const struct strings *entry; /* in the book */
};

/* Its context is a `struct entrance`. */
step_body entrance_body;
