/* A job's states, and the events that take it from one to another. */
#pragma once

#include <stdbool.h>

enum state {
    PENDING,
    RUNNING,
    CANCELLING, /* it still runs, and is being told to end */
    REQUEUING,  /* the same, and will then be pending again */
    COMPLETED,
    FAILED,
    CANCELLED,
    TIMEOUT,
    OUT_OF_MEMORY,
    NODE_FAIL,
    STATES
};

enum event {
    /* From the policy. */
    EVENT_START,
    /* From a user. */
    EVENT_CANCEL,
    EVENT_REQUEUE,
    /* How a run has ended, once its cell is gone. */
    EVENT_SUCCESS,
    EVENT_OUTRAN_PREEMPTION, /* it succeeded before it was told to go */
    EVENT_FAILURE,
    EVENT_TIME_UP,
    EVENT_NO_MEMORY,
    EVENT_DESTROYED,   /* its cell was ended by `destroy` or by a signal */
    EVENT_LOST,        /* there is no report: the node restarted, or the supervisors were killed */
    EVENT_INTERRUPTED, /* the same, for a job that asked to be requeued */
    EVENT_FALSE_START, /* its supervisors never ran */
    EVENTS
};

/* The same state, if the event means nothing there. */
enum state state_after(enum state state, enum event event);

/* Whether such a job has a share of the machine. */
bool state_is_active(enum state state);
bool state_is_final(enum state state);

/* Slurm's word, which is RUNNING for each active state. */
const char *state_name(enum state state);
/* Fails for a word that is none of those. */
int state_parse(const char *name, enum state *state);
