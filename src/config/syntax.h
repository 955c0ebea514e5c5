/* The grammar of job_container.conf, which ours shares: lines of Key=Value, with comments, quotes,
 * continued lines and Include. It knows no key. */
#pragma once

#include "base/text.h"

/* `words` alternates keys and values. */
typedef int line_handler(const struct strings *words, void *context);

/* Hands each line to `handle`. An error is prefixed with its file and line. Fails with ENOENT
 * only if `path` itself is missing. */
int syntax_read(const char *path, line_handler *handle, void *context);
