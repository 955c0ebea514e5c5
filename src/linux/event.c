#include "linux/event.h"

#include "base/clock.h"
#include "base/memory.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>

enum {
    LONGEST_PAUSE = 100
};

static struct duty *current;

void event_set_duty(struct duty *duty)
{
    current = duty;
}

bool event_interrupted(void)
{
    return current && current->interrupted;
}

void event_clear_interruption(void)
{
    event_wait(-1, 0, 0);
    if (current)
        current->interrupted = false;
}

bool event_wait(int fd, short events, int64_t deadline)
{
    struct pollfd fds[] = {
        {.fd = fd, .events = events},
        {.fd = current ? current->fds[0] : -1, .events = POLLIN},
        {.fd = current ? current->fds[1] : -1, .events = POLLIN},
    };
    int64_t now = clock_now();
    sigset_t mask;

    if (current && current->pulse)
        deadline = MIN(deadline, now + SECOND);

    int64_t left = MAX(deadline - now, 0);
    struct timespec timeout = {.tv_sec = left / SECOND, .tv_nsec = left % SECOND * 1000000};

    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigdelset(&mask, SIGCHLD);
    int ready = ppoll(fds, LENGTH(fds), deadline == NEVER ? NULL : &timeout, &mask);

    children_collect();
    if (current)
        current->attend(current->context);
    return ready > 0 && fds[0].revents;
}

bool event_wait_child(const struct child *child, int64_t deadline)
{
    while (!child->ended && clock_now() < deadline)
        event_wait(-1, 0, deadline);
    return child->ended;
}

bool event_wait_readable(int fd, int64_t deadline)
{
    while (!event_wait(fd, POLLIN, deadline))
        if (clock_now() >= deadline)
            return false;
    return true;
}

struct retry retry_until(int64_t deadline)
{
    return (struct retry){.deadline = deadline, .pause = 1, .fd = -1};
}

bool retry_wait(struct retry *retry)
{
    int64_t now = clock_now();

    if (now >= retry->deadline)
        return false;
    event_wait(retry->fd, retry->events, MIN(retry->deadline, now + retry->pause));
    retry->pause = MIN(retry->pause + retry->pause / 2 + 1, LONGEST_PAUSE);
    return true;
}
