/* Runs one of the system's own programs. It is found in the system's folders, never through the
 * caller's PATH. */
#pragma once

#include <stdint.h>

/* The program's full path, or NULL and an error that names it. `name` may be that path. */
char *tool_find(const char *name);
/* Becomes the program, with only descriptors 0 to 2. If that fails, says why and exits. */
_Noreturn void tool_exec(const char *const *argv);

struct tool {
    const char *const *argv;
    int64_t patience;
    char **output; /* optional: set to what it printed on standard output */
    /* For a program that must not be cut short. It outlives us and our patience, and this is
     * called in its process first, so that somebody else can wait for it. */
    int (*register_self)(void *context);
    void *context;
    const char *const *environment; /* optional: instead of ours */
};

/* Runs it to its end. On failure the error holds its complaint. */
int tool_run(const struct tool *tool);

/* The path of one of our programs, which is installed beside this one. */
char *tool_beside(const char *name);
