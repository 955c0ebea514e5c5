/* Starts a process in a cell. The job, and everything else that runs there, is a step. */
#pragma once

#include "linux/child.h"
#include "record/cell.h"

enum {
    EXIT_TIMEOUT = 124,
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

struct step {
    const char *leaf; /* the name of its cgroup */
    /* Runs in the cell, as its user, with no descriptor above 2. Returns the exit status. */
    int (*body)(const struct cell *cell, const void *context);
    const void *context;
    struct child *child; /* filled in, and watched */
    bool may_take_terminal;
    int channel;
};

/* Makes the process, our child, which then waits for step_release. If we die first it exits, so
 * a body never runs without its PID being known. */
int step_spawn(struct cell *cell, struct step *step);
void step_release(const struct step *step);
/* Instead of step_release. Accepts a step that was never spawned. */
void step_abort(const struct step *step);
/* In a PID namespace our process group has no number, and a shell that cannot name it fails to
 * hand the terminal back. So there a step gets a group of its own, if it may take the terminal. */
bool step_has_own_group(const struct cell *cell, const struct step *step);

/* Once the child has ended: whether it got as far as its body. If not, it has said why. */
bool step_was_admitted(const struct step *step);
void step_close(struct step *step);

/* A body that runs a command. Its context is the argv. */
int step_exec(const struct cell *cell, const void *argv);

/* Lets go of our input and output, so that a step's pipes close when it closes them. */
void step_let_go_of_pipes(void);
