/* The queue's folder, with its database and run files. Starting afresh would give out ids again,
 * and so overwrite old jobs' output. It happens only where there has never been a queue. */
#pragma once

#include "queue/daemon/daemon.h"

/* DATA/NODE, or the folder that the queue had before the host was renamed. */
char *home_find(const struct config *config);
/* Opens the database. Fails if there has been one, and it is gone or empty. */
int home_open(const struct daemon *daemon);
/* Whether a daemon has served this queue before. */
bool home_exists(const struct daemon *daemon);
