#include "queue/daemon/closers.h"

#include "base/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

/* It means nothing else to the daemon. */
#define SIGNAL_TO_HURRY SIGURG

struct closer {
    pthread_t thread;
    int64_t uid;
};

static void wake(int number)
{
    (void)number;
}

static void *close_in_thread(void *fd)
{
    sigset_t hurry;

    sigemptyset(&hurry);
    sigaddset(&hurry, SIGNAL_TO_HURRY);
    pthread_sigmask(SIG_UNBLOCK, &hurry, NULL);
    close((int)(intptr_t)fd);
    return NULL;
}

void closers_close(struct closers *closers, int64_t uid, int *fd)
{
    pthread_t thread;

    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed */
    if (*fd >= 0 && pthread_create(&thread, NULL, close_in_thread, (void *)(intptr_t)*fd) == 0) {
        closers->items = memory_grow(closers->items, closers->count, sizeof *closers->items);
        closers->items[closers->count++] = (struct closer){thread, uid};
        while (fcntl(*fd, F_GETFD) >= 0)
            sched_yield();
        *fd = -1;
    }
    close_fd(fd);
}

void closers_attend(struct closers *closers)
{
    if (closers->count)
        sigaction(SIGNAL_TO_HURRY, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART},
                  NULL);
    for (size_t i = closers->count; i-- > 0;) {
        if (pthread_tryjoin_np(closers->items[i].thread, NULL) == 0)
            closers->items[i] = closers->items[--closers->count];
        else
            pthread_kill(closers->items[i].thread, SIGNAL_TO_HURRY);
    }
}

size_t closers_count(const struct closers *closers, int64_t uid)
{
    size_t count = 0;

    for (size_t i = 0; i < closers->count; i++)
        count += closers->items[i].uid == uid;
    return count;
}

void closers_free(struct closers *closers)
{
    while (closers->count)
        pthread_detach(closers->items[--closers->count].thread);
    free_pointer(&closers->items);
}
