/* A snapshot in Prometheus's text format. */
#pragma once

#include "metrics/snapshot.h"

/* The caller may add figures of its own with prometheus_single. */
void prometheus_write(FILE *out, const struct snapshot *snapshot);
/* `name` is without its prefix, and is a counter's if it ends in _total. */
void prometheus_single(FILE *out, const char *name, const char *help, double value);
