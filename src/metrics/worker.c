#include "metrics/worker.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

static void *run(void *argument)
{
    struct worker *worker = argument;
    struct timespec used;

    worker->work(worker->context);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    worker->cpu_us = used.tv_sec * 1000000 + used.tv_nsec / 1000;
    return NULL;
}

void worker_start(struct worker *worker, void (*work)(void *context), void *context)
{
    worker->work = work;
    worker->context = context;
    if (pthread_create(&worker->thread, NULL, run, worker) != 0)
        abort(); /* as without memory */
}

void *worker_collect(struct worker *worker, int64_t deadline)
{
    int64_t end = clock_calendar() + MAX(deadline - clock_now(), 0);
    const struct timespec time = {end / SECOND, end % SECOND * 1000000};

    if (!worker->context || pthread_timedjoin_np(worker->thread, NULL, &time) != 0)
        return NULL;
    return TAKE(worker->context);
}
