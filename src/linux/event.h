/* The one way to wait. Whatever a process waits for, it goes on collecting its children and
 * attending to its duty, so that no wait makes a supervisor deaf. */
#pragma once

#include "linux/child.h"

#include <stdbool.h>
#include <stdint.h>

struct duty {
    int fds[2];       /* wake when one of these is readable; -1 for none */
    bool pulse;       /* wake once a second as well */
    bool interrupted; /* set by `attend` to cut short the waits that allow it */
    void (*attend)(void *context);
    void *context;
};

/* `duty->attend` runs after every wake-up. NULL ends the duty. */
void event_set_duty(struct duty *duty);
bool event_interrupted(void);
/* Forgets the interruptions that have come so far. */
void event_clear_interruption(void);

/* Waits once: for `events` on `fd` (-1 for none), a child, the duty or the deadline. Returns
 * whether `fd` is ready. */
bool event_wait(int fd, short events, int64_t deadline);
/* Returns whether the child has ended. */
bool event_wait_child(const struct child *child, int64_t deadline);
/* Returns whether `fd` became readable, or hung up. */
bool event_wait_readable(int fd, int64_t deadline);

/* For a condition that the kernel announces unreliably or not at all:
 *
 *     for (struct retry retry = retry_until(deadline); !condition();)
 *         if (!retry_wait(&retry))
 *             return fail(...);
 */
struct retry {
    int64_t deadline;
    int64_t pause;
    int fd; /* optional: try again as soon as it has `events` */
    short events;
};
struct retry retry_until(int64_t deadline);
/* Waits a little longer each time. Returns false, at once, when the deadline has passed. */
bool retry_wait(struct retry *retry);
