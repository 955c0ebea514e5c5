/* A thread that waits on descriptors, and can be told to stop. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct attendant {
    bool is_running;
    pthread_t thread;
    int stop; /* becomes readable when it is to stop */
};

/* It inherits the caller's signal mask. */
int attendant_start(struct attendant *attendant, void *(*work)(void *context), void *context);
/* Waits for it. Accepts one that is all zero. */
void attendant_stop(struct attendant *attendant);
/* For one that may be blocked, and holds nothing that must be freed. */
void attendant_cancel(struct attendant *attendant);
