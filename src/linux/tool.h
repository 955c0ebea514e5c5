/* Runs one of the system's own programs. It is found in the system's folders, never through the
 * caller's PATH. */
#pragma once

#include <stdint.h>

/* The program's full path, or NULL and an error that names it. */
char *tool_find(const char *name);
/* Becomes the program, with only descriptors 0 to 2. If that fails, says why and exits. */
_Noreturn void tool_exec(const char *const *argv);
/* Runs it to its end. On failure the error holds what it printed. On success, `output` (which
 * may be NULL) does. */
int tool_run(const char *const *argv, int64_t patience, char **output);
