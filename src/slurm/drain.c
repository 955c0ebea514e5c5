#include "slurm/drain.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/blockers.h"
#include "record/record.h"
#include "record/store.h"

struct controller cell_controller(const struct cell *cell)
{
    return (struct controller){cell->slurm_conf ? cell->slurm_conf : slurm_conf_path(),
                               cell->slurm.bin_dir, cell->node};
}

static int drain(struct cell *cell, const char *reason)
{
    const struct controller controller = cell_controller(cell);
    AUTO_CLOSE int lock = store_lock(cell);
    bool noted = cell->slurm.drained;

    if (lock < 0)
        return -1;
    /* Noted first, so that no crash leaves a drain that nobody will lift. */
    cell->slurm.drained = true;
    if (!noted && record_note(cell, &cell->slurm.drained) < 0)
        return -1;
    return controller_drain(&controller, reason, true);
}

/* At every try, since the node may have been put back in service meanwhile. */
void drain_if_due(struct cell *cell)
{
    if (!cell->slurm.drain_after || !cell->stuck_since ||
        clock_now() < cell->stuck_since + cell->slurm.drain_after)
        return;
    error_set(0, "cell %s is stuck: %.150s", cell->id, cell->problem);
    holders_blame(cell);

    AUTO_FREE char *reason = text_copy(error_text());
    int changed = drain(cell, reason);

    if (changed < 0)
        log_line("cell %s: cannot drain the node: %s", cell->id, error_text());
    else if (changed)
        log_line("draining node %s: %s", cell->node, reason);
}

static void notice_drain(const struct cell *other, void *context)
{
    *(bool *)context |= other->slurm.drained;
}

int drain_lift(struct cell *cell)
{
    if (!cell->slurm.drained)
        return 0;

    const struct controller controller = cell_controller(cell);
    bool still_needed = false;

    AUTO_CLOSE int lock = store_lock(cell);

    if (lock < 0)
        return -1;
    store_each_neighbour(cell, notice_drain, &still_needed);
    if (!still_needed && controller_resume(&controller) < 0)
        return fail_in("it is clean, but the node cannot be resumed");
    cell->slurm.drained = false;
    return record_note(cell, &cell->slurm.drained);
}
