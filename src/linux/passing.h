/* Messages that carry descriptors, on a Unix socket. These set only errno. */
#pragma once

#include <sys/types.h>

enum {
    MOST_PASSED = 3
};

/* As send, with `count` descriptors, and no SIGPIPE. */
ssize_t passing_send(int socket, const void *bytes, size_t length, const int *fds, size_t count);
/* As recv. `fds` gets MOST_PASSED descriptors that close on exec, with -1 for those that did not
 * come. Fails with EMFILE if some had to be dropped. */
ssize_t passing_receive(int socket, void *bytes, size_t length, int flags, int *fds);
