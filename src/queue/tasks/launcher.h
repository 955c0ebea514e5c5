/* The first process of a step, in the cell and with the user's rights. It starts the tasks, carries
 * their input and output, passes signals on, and ends as the worst of them did. */
#pragma once

#include "queue/tasks/mpi.h"

/* All of `main`, for the words of a plan (plan.h). `mpi` serves --mpi, unless that is none. */
int launcher_main(char **words, const struct mpi *mpi);
