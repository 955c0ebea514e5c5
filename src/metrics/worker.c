#include "metrics/worker.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

static void *run(void *argument)
{
    struct chore *chore = argument;
    struct timespec used;

    chore->work(chore->context);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    chore->cpu_us = used.tv_sec * 1000000 + used.tv_nsec / 1000;
    return NULL;
}

void chore_start(struct chore *chore, void (*work)(void *context), void *context)
{
    chore->work = work;
    chore->context = context;
    if (pthread_create(&chore->thread, NULL, run, chore) != 0)
        abort(); /* as without memory */
}

void *chore_collect(struct chore *chore, int64_t deadline)
{
    int64_t end = clock_calendar() + MAX(deadline - clock_now(), 0);
    const struct timespec time = {end / SECOND, end % SECOND * 1000000};

    if (!chore->context || pthread_timedjoin_np(chore->thread, NULL, &time) != 0)
        return NULL;
    return TAKE(chore->context);
}
