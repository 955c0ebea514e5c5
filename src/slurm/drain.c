#include "slurm/drain.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/blockers.h"
#include "record/store.h"
#include "slurm/ties.h"

static int drain(struct cell *cell, const char *reason)
{
    const struct ties ties = ties_of(cell);
    AUTO_CLOSE int lock = store_lock(cell);

    if (lock < 0)
        return -1;
    /* Noted first, so that no crash leaves a drain that nobody will lift. */
    if (!ties.drained && ties_mark(cell, TIE_DRAINED, true) < 0)
        return -1;
    return controller_drain(&ties.controller, reason, true);
}

/* At every try, since the node may have been put back in service meanwhile. */
void drain_if_due(struct cell *cell)
{
    int64_t after = ties_of(cell).drain_after;

    if (!after || !cell->life.stuck_since || clock_now() < cell->life.stuck_since + after)
        return;
    error_set(0, "cell %s is stuck: %.150s", cell->id, cell->life.problem);
    blockers_blame(cell);

    AUTO_FREE char *reason = text_copy(error_text());
    int changed = drain(cell, reason);

    if (changed < 0)
        log_line("cell %s: cannot drain the node: %s", cell->id, error_text());
    else if (changed)
        log_line("draining node %s: %s", cell->node, reason);
}

static void notice_drain(const struct cell *other, void *context)
{
    *(bool *)context |= ties_of(other).drained;
}

int drain_lift(struct cell *cell)
{
    const struct ties ties = ties_of(cell);
    bool still_needed = false;

    if (!ties.drained)
        return 0;

    AUTO_CLOSE int lock = store_lock(cell);

    if (lock < 0)
        return -1;

    int unread = store_each_neighbour(cell, notice_drain, &still_needed);

    if (unread && !still_needed)
        return fail_in("it is clean, but another cell may need the node drained");
    if (!still_needed && controller_resume(&ties.controller) < 0)
        return fail_in("it is clean, but the node cannot be resumed");
    return ties_mark(cell, TIE_DRAINED, false);
}
