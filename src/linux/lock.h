/* Locks on single bytes of a file. They belong to the open file (OFD), so processes that share
 * it through fork share the lock, and the kernel drops it when the last of them dies. */
#pragma once

#include <stdbool.h>

/* Fails with EAGAIN if somebody else has it. */
int lock_try(int fd, int byte);
/* One that others can have at the same time, in this way. */
int lock_try_shared(int fd, int byte);
void lock_drop(int fd, int byte);
/* Whether another open file has it. Without an answer from the kernel: yes. */
bool lock_is_taken(int fd, int byte);
