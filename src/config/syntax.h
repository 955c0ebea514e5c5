/* The grammar of job_container.conf, which ours shares: lines of Key=Value, with comments, quotes,
 * continued lines and Include. It knows no key. */
#pragma once

#include "base/text.h"

/* `words` alternates keys and values. */
typedef int line_handler(const struct strings *words, void *context);

/* Hands each line to `handle`. An error is prefixed with its file and line. Fails with ENOENT
 * only if `path` itself is missing. */
int syntax_read(const char *path, line_handler *handle, void *context);

/* Gets the current error, and as many of the bad line's words as could be read. */
typedef void complaint_handler(const struct strings *words, void *context);
/* The same, but a bad line goes to `complain`, and the reading goes on. */
int syntax_read_on(const char *path, line_handler *handle, complaint_handler *complain,
                   void *context);
