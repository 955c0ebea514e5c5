#include "cell/persistent.h"

#include "base/clock.h"
#include "base/log.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/sweep.h"
#include "linux/interrupt.h"
#include "record/record.h"

#include <sys/prctl.h>
#include <unistd.h>

/* Until it is live we are its keeper, whom `destroy` asks to stop. */
static int build(struct cell *cell)
{
    /* As a keeper is, for the hooks of a cell that has no better way to find their children. */
    cell->life.we_are_subreaper = !children_exist() && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    if (process_ref_of(getpid(), &cell->life.keeper) < 0 ||
        record_note(cell, &cell->life.keeper) < 0 || cell_build(cell) < 0)
        return -1;
    cell->life.keeper = (struct process_ref){0};
    return record_note(cell, &cell->life.keeper);
}

int persistent_create(struct cell *cell, const struct config *config)
{
    struct child sweeper = {0};

    if (interrupt_catch() < 0 || sweep_take_id(config, cell) < 0) {
        log_line("cell %s: %s", cell->id, error_text());
        return -1;
    }
    int result = build(cell);
    if (result < 0) {
        log_line("cell %s: %s", cell->id, error_text());
        /* No step has run, so there is nothing to save. */
        if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0 ||
            (cell_may_be_held(cell) && hold_release(cell) < 0) ||
            cell_teardown(cell, &(struct teardown){0}) < 0)
            cell_log_stuck(cell);
    }
    record_unlock(cell);
    if (result < 0)
        interrupt_obey();
    sweep_start_if_due(config, &sweeper);
    sweep_leave_running(&sweeper);
    return result;
}
