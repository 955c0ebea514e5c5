/* A job waits, runs, and ends in a final state, from which only a requeue brings it back. A running
 * job never changes state at a user's word alone, because it has its share of the machine until its
 * cell is gone: CANCELLING and REQUEUING remember what is to become of it then.
 * docs/architecture.md has a diagram. */
#include "queue/model/state.h"

#include "base/memory.h"
#include "base/text.h"

#define ONLY(value) (1U << (value))
#define FINAL_STATES                                                                               \
    (ONLY(COMPLETED) | ONLY(FAILED) | ONLY(CANCELLED) | ONLY(TIMEOUT) | ONLY(OUT_OF_MEMORY) |      \
     ONLY(NODE_FAIL))
#define ANY_END_OF_RUN                                                                             \
    (ONLY(EVENT_SUCCESS) | ONLY(EVENT_FAILURE) | ONLY(EVENT_TIME_UP) | ONLY(EVENT_NO_MEMORY) |     \
     ONLY(EVENT_DESTROYED) | ONLY(EVENT_LOST) | ONLY(EVENT_INTERRUPTED) | ONLY(EVENT_FALSE_START))

/* The first row that matches counts. */
static const struct transition {
    unsigned from;
    unsigned events;
    enum state to;
} transitions[] = {
    {ONLY(PENDING), ONLY(EVENT_START), RUNNING},
    {ONLY(PENDING), ONLY(EVENT_CANCEL), CANCELLED},

    {ONLY(RUNNING), ONLY(EVENT_CANCEL), CANCELLING},
    {ONLY(RUNNING), ONLY(EVENT_REQUEUE), REQUEUING},
    {ONLY(RUNNING), ONLY(EVENT_SUCCESS), COMPLETED},
    {ONLY(RUNNING), ONLY(EVENT_FAILURE), FAILED},
    {ONLY(RUNNING), ONLY(EVENT_TIME_UP), TIMEOUT},
    {ONLY(RUNNING), ONLY(EVENT_NO_MEMORY), OUT_OF_MEMORY},
    {ONLY(RUNNING), ONLY(EVENT_DESTROYED), CANCELLED},
    {ONLY(RUNNING), ONLY(EVENT_LOST), NODE_FAIL},
    {ONLY(RUNNING), ONLY(EVENT_INTERRUPTED) | ONLY(EVENT_FALSE_START), PENDING},

    /* One that succeeded before the cancel reached it has succeeded. */
    {ONLY(CANCELLING), ONLY(EVENT_SUCCESS), COMPLETED},
    {ONLY(CANCELLING), ANY_END_OF_RUN, CANCELLED},

    {ONLY(REQUEUING), ONLY(EVENT_CANCEL), CANCELLING},
    {ONLY(REQUEUING), ONLY(EVENT_OUTRAN_PREEMPTION), COMPLETED},
    {ONLY(REQUEUING), ANY_END_OF_RUN, PENDING},

    {FINAL_STATES, ONLY(EVENT_REQUEUE), PENDING},
};

static const char *const names[STATES] = {
    [PENDING] = "PENDING",     [RUNNING] = "RUNNING",     [CANCELLING] = "RUNNING",
    [REQUEUING] = "RUNNING",   [COMPLETED] = "COMPLETED", [FAILED] = "FAILED",
    [CANCELLED] = "CANCELLED", [TIMEOUT] = "TIMEOUT",     [OUT_OF_MEMORY] = "OUT_OF_MEMORY",
    [NODE_FAIL] = "NODE_FAIL",
};

enum state state_after(enum state state, enum event event)
{
    for (const struct transition *row = transitions; row < transitions + LENGTH(transitions); row++)
        if ((row->from & ONLY(state)) && (row->events & ONLY(event)))
            return row->to;
    return state;
}

bool state_is_active(enum state state)
{
    return state != PENDING && !state_is_final(state);
}

bool state_is_final(enum state state)
{
    return FINAL_STATES & ONLY(state);
}

const char *state_name(enum state state)
{
    return names[state];
}

int state_parse(const char *name, enum state *state)
{
    for (enum state each = 0; each < STATES; each++) {
        if (text_equal(names[each], name)) {
            *state = each;
            return 0;
        }
    }
    return fail("'%.40s' is not a job's state", name ? name : "");
}
