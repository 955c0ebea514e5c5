/* Threads that take tasks off a short backlog. They start only when there is work for them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

enum {
    POOL_MOST_THREADS = 32
};

struct pool_task {
    void (*run)(void *argument);
    void *argument;
};

struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t work_to_do;
    pthread_cond_t worth_a_look; /* for pool_work_until_idle */
    pthread_t threads[POOL_MOST_THREADS];
    struct pool_task backlog[POOL_MOST_THREADS];
    int size;
    int started;
    int sleeping;
    int running;
    _Atomic int waiting;
    bool closing;
};

/* `size` counts the calling thread, so a pool of one takes no task. */
void pool_open(struct pool *pool, int size);
/* Returns false if the backlog is full. The caller then does the work itself. */
bool pool_offer(struct pool *pool, struct pool_task task);
/* Helps until every task is done. */
void pool_work_until_idle(struct pool *pool);
void pool_close(struct pool *pool);
