/* A way for an MPI library in the tasks to learn its ranks and find its peers: srun's --mpi. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct mpi {
    /* Returns its state, or NULL and an error. */
    void *(*begin)(int64_t tasks);
    /* Before each task is forked. Sets `inherited` if the task must keep a descriptor, which the
     * caller then closes. */
    int (*prepare_task)(void *state, int64_t rank, struct strings *variables, int *inherited);
    /* Optional: once all are forked. */
    int (*serve)(void *state);
    /* When all have ended. */
    void (*end)(void *state);
};

extern const struct mpi pmi_server, pmix_server;

/* launcher.c: JOB.STEP */
char *mpi_step_name(void);
/* launcher.c: for MPI_Abort, from any thread. Ends all the tasks, and the step gets this status. */
void launcher_abort(int exit_code);
