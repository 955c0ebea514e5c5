/* Closes clients' descriptors in threads. Closing one can block for as long as the client likes,
 * as with SO_LINGER or FUSE. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct closers {
    struct closer *items;
    size_t count;
};

/* It has left our table when this returns, and must have: a program that we start would close its
 * copy while we wait for it. Accepts -1. */
void closers_close(struct closers *closers, int64_t uid, int *fd);
/* Forgets the threads that are done, and cuts short the waits that a signal can. */
void closers_attend(struct closers *closers);
/* How many were still at work for that user at the last closers_attend, or have begun since. */
size_t closers_count(const struct closers *closers, int64_t uid);
void closers_free(struct closers *closers);
