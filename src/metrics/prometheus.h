/* A snapshot in Prometheus's text format. */
#pragma once

#include "metrics/snapshot.h"

/* The caller may add figures of its own with prometheus_single. */
void prometheus_write(FILE *out, const struct snapshot *snapshot, int64_t deadline);
/* `name` is without its prefix, and is a counter's if it ends in _total. */
void prometheus_single(FILE *out, const char *name, const char *help, double value);

void prometheus_declare(FILE *out, const char *name, const char *help);
/* `labels` alternates names and values. */
void prometheus_series(FILE *out, const char *name, const char *const *labels, double value);
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
