/* The process's table of descriptors. */
#pragma once

#include <stddef.h>

/* Fills any of 0, 1 and 2 that the caller left closed, so that no file of ours lands there.
 * The fillers close on exec: a job finds them closed, as it would without us. */
void fds_reserve_standard(void);
/* Points descriptors `first` to `last` at /dev/null. */
void fds_silence(int first, int last);
/* Closes every descriptor above 2 but those listed. Negative entries are ignored. */
void fds_close_except(const int *keep, size_t count);

/* Writes it all, also to a descriptor that somebody has made non-blocking. Sets only errno. */
int fds_write_waiting(int fd, const void *bytes, size_t length);
