#include "linux/pool.h"

#include <stddef.h>
#include <sys/param.h>
#include <sys/resource.h>

/* A thread reserves a stack and a heap of its own, which count against `ulimit -v` and `-d`. */
static int within_limit(int size, __rlimit_resource_t resource)
{
    const rlim_t for_a_thread = 256 << 20;
    struct rlimit limit = {RLIM_INFINITY};

    getrlimit(resource, &limit);
    return (int)MAX(1, MIN((rlim_t)size, limit.rlim_cur / for_a_thread));
}

void pool_open(struct pool *pool, int size)
{
    *pool = (struct pool){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .work_to_do = PTHREAD_COND_INITIALIZER,
        .worth_a_look = PTHREAD_COND_INITIALIZER,
        .size = within_limit(within_limit(size, RLIMIT_AS), RLIMIT_DATA),
    };
}

/* With the mutex. */
static void run_one(struct pool *pool)
{
    struct pool_task task = pool->backlog[--pool->waiting];

    pool->running++;
    pthread_mutex_unlock(&pool->mutex);
    task.run(task.argument);
    pthread_mutex_lock(&pool->mutex);
    if (--pool->running == 0)
        pthread_cond_signal(&pool->worth_a_look);
}

static void *work(void *argument)
{
    struct pool *pool = argument;

    pthread_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->waiting) {
            run_one(pool);
        } else {
            pool->sleeping++;
            pthread_cond_wait(&pool->work_to_do, &pool->mutex);
            pool->sleeping--;
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

bool pool_offer(struct pool *pool, struct pool_task task)
{
    if (pool->waiting >= pool->size - 1)
        return false;
    pthread_mutex_lock(&pool->mutex);
    bool taken = pool->waiting < pool->size - 1;
    if (taken) {
        pool->backlog[pool->waiting++] = task;
        /* If no thread can be started, pool_work_until_idle does the task. */
        if (pool->waiting > pool->sleeping && pool->started < pool->size - 1)
            pool->started += pthread_create(&pool->threads[pool->started], NULL, work, pool) == 0;
        pthread_cond_signal(pool->sleeping ? &pool->work_to_do : &pool->worth_a_look);
    }
    pthread_mutex_unlock(&pool->mutex);
    return taken;
}

void pool_work_until_idle(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    while (pool->waiting || pool->running) {
        if (pool->waiting)
            run_one(pool);
        else
            pthread_cond_wait(&pool->worth_a_look, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
}

void pool_close(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_to_do);
    pthread_mutex_unlock(&pool->mutex);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
}
