/* Runs one of the system's own programs. It is found in the system's folders, never through the
 * caller's PATH. */
#pragma once

#include "linux/child.h"
#include "linux/user.h"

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
    const struct user *user;        /* optional: whose rights it has, and no others */
    const char *folder;             /* optional: where it starts */
    /* Optional, and above 2: its standard input, output and error. */
    int input_fd;
    int output_fd;
    int error_fd;
};

/* Runs it to its end. On failure the error holds its complaint. */
int tool_run(const struct tool *tool);

/* The same in two halves, so that several can run at once. Finish each that has started. */
struct tool_process {
    struct child child;
    int64_t deadline;
    int output;
    int complaints;
};
int tool_start(const struct tool *tool, struct tool_process *process);
int tool_finish(const struct tool *tool, struct tool_process *process);
/* Instead of finishing it: kills it, and does not wait. */
void tool_abandon(struct tool_process *process);

/* The path of one of our programs, which is installed beside this one. */
char *tool_beside(const char *name);
