#include "linux/attendant.h"

#include "base/error.h"
#include "base/memory.h"

#include <sys/eventfd.h>

int attendant_start(struct attendant *attendant, void *(*work)(void *context), void *context)
{
    attendant->stop = eventfd(0, EFD_CLOEXEC);
    if (attendant->stop >= 0 &&
        !(errno = pthread_create(&attendant->thread, NULL, work, context))) {
        attendant->is_running = true;
        return 0;
    }
    close_fd(&attendant->stop);
    return fail_errno("cannot start a thread");
}

void attendant_stop(struct attendant *attendant)
{
    if (!TAKE_AND_LEAVE(attendant->is_running, false))
        return;
    eventfd_write(attendant->stop, 1);
    pthread_join(attendant->thread, NULL);
    close_fd(&attendant->stop);
}

void attendant_cancel(struct attendant *attendant)
{
    if (attendant->is_running)
        pthread_cancel(attendant->thread);
    attendant_stop(attendant);
}
