/* Cuts a forked child loose from whoever started jobcell. */
#pragma once

#include <stddef.h>

/* A session of its own, / as its folder, no descriptor but those in `keep`, default signals, and
 * syslog for its messages. `name` is what ps shows. */
void daemon_detach(const char *name, const int *keep, size_t count);
