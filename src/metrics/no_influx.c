/* In place of influx.c, in a build without libcurl. */
#include "metrics/influx.h"

int influx_open(const struct config *config)
{
    (void)config;
    return fail("InfluxUrl is set, but this jobcell was built without libcurl");
}

enum delivery influx_write(const char *points)
{
    (void)points;
    return REJECTED;
}
