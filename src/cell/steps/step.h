/* Starts a process in a cell. The job, and everything else that runs there, is a step. */
#pragma once

#include "linux/child.h"
#include "record/cell.h"
#include "resource/cgroup/cgroup.h"

enum {
    EXIT_TIMEOUT = 124,
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

struct step;
typedef int step_body(const struct cell *cell, const struct step *step);

struct step {
    const char *leaf;                 /* the name of its cgroup */
    const struct leaf_limits *limits; /* optional */
    /* Runs in the cell, as its user, with no descriptor above 2 but `host_fd` and those that a
     * command from the user's own session names. Returns the exit status. */
    step_body *body;
    /* Optional: opens `host_fd` first, while the host's files are in sight and with our rights. */
    int (*open_on_host)(const struct cell *cell, const struct step *step);
    const void *context;
    struct child *child; /* filled in, and watched */

    const char *work_dir;        /* for a user's command; NULL for anything else */
    bool work_dir_is_users_word; /* and not where we are, so only the user's rights may walk it */
    bool is_from_session;        /* its context is the command line that our caller has typed */
    bool may_take_terminal;
    bool part_of_teardown; /* a closed cell admits it */
    bool keeps_rights;
    bool keeps_tmpdir;  /* for step_exec: a TMPDIR in the environment stays */
    bool stays_on_host; /* it joins only the cgroups */

    int host_fd;
    int channel;
};

/* A name for a step's cgroup that no other step has. */
struct leaf_name {
    char text[24];
};
struct leaf_name step_new_leaf(const char *prefix);

/* Makes the process, our child, which then waits for step_release. If we die first it exits, so
 * a body never runs without its PID being known. */
int step_spawn(struct cell *cell, struct step *step);
void step_release(const struct step *step);
/* Instead of step_release. Accepts a step that was never spawned. */
void step_abort(const struct step *step);

/* In a PID namespace our process group has no number, and a shell that cannot name it fails to
 * hand the terminal back. So there a step gets a group of its own, if it may take the terminal. */
bool step_has_own_group(const struct cell *cell, const struct step *step);

enum step_arrival {
    STEP_CUT_OFF,  /* it died on its way in, without a word */
    STEP_REFUSED,  /* it has said why */
    STEP_ADMITTED, /* it got as far as its body */
};
/* To be asked once, when the child has ended. */
enum step_arrival step_arrival(const struct step *step);
/* Also removes its cgroup, unless it has left processes there. */
void step_close(const struct cell *cell, struct step *step);

/* descriptors.c: in the child. */
void step_close_descriptors(const struct step *step, bool keeps_named);

/* environment.c: adds the variables that a user's command gets. */
int step_set_environment(const struct cell *cell);
/* A body that runs a command. Its context is the argv. */
int step_exec(const struct cell *cell, const struct step *step);

/* Whether the first word of a command seems to be a whole line for a shell. */
bool step_looks_like_shell(const char *program);
#define SHELL_ADVICE "to have a shell run it, write sh -c before it"

/* Lets go of our input and output, so that a step's pipes close when it closes them. */
void step_let_go_of_pipes(bool keep_output);
