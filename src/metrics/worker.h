/* Work that may be slow or hang, such as on a disk, a driver or a server, in a thread of its own.
 * Until it is collected, its context is that thread's alone. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct worker {
    void (*work)(void *context);
    void *context; /* NULL while there is no thread */
    pthread_t thread;
    int64_t cpu_us; /* what the last run cost */
};

/* The worker must stay where it is for as long as the process lives. */
void worker_start(struct worker *worker, void (*work)(void *context), void *context);
/* Returns the context if the work is over by the deadline, and otherwise NULL. */
void *worker_collect(struct worker *worker, int64_t deadline);
