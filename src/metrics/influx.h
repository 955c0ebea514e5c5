/* Writes points to an InfluxDB server, over its 1.x or 2.x interface. This is all that needs
 * libcurl. */
#pragma once

#include "config/config.h"

enum delivery {
    DELIVERED,
    WORTH_RETRYING,
    REJECTED
};

/* Reads the settings and the credentials, once for the process. */
int influx_open(const struct config *config);
/* Takes ten seconds at most. Unless it is DELIVERED, it leaves an error. */
enum delivery influx_write(const char *points);
