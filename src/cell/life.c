#include "cell/life.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/machine.h"
#include "record/record.h"
#include "resource/members.h"
#include "resource/resource.h"

static const struct resource *const resources[] = {
    &cgroup_resource,
    &scratch_resource,
    &namespace_resource,
};

int cell_build(struct cell *cell)
{
    for (size_t i = 0; i < LENGTH(resources); i++) {
        log_trace("cell %s: acquiring %s", cell->id, resources[i]->name);
        if (resources[i]->acquire(cell) < 0)
            return -1;
    }
    return 0;
}

int cell_open(struct cell *cell)
{
    if (record_refresh(cell) < 0)
        return -1;
    if (cell_is_closed(cell))
        return fail("it was destroyed while it was starting");
    cell->state = CELL_LIVE;
    return record_note(cell, &cell->state);
}

/* A resource that will not go does not keep the others. */
static int release_resources(struct cell *cell)
{
    struct error first = {0};
    int result = 0;

    for (size_t i = LENGTH(resources); i-- > 0;) {
        log_trace("cell %s: releasing %s", cell->id, resources[i]->name);
        if (resources[i]->release(cell) < 0 && result == 0) {
            first = *error_current();
            result = -1;
        }
        event_wait(-1, 0, 0);
    }
    *error_current() = first;
    return result;
}

int cell_teardown(struct cell *cell)
{
    cell_close(cell, ENDING_NONE);
    /* Processes die before files go: on NFS, a file that is open cannot be deleted. */
    if (cell_drain(cell) < 0 || record_retire(cell) < 0 || release_resources(cell) < 0 ||
        record_delete(cell) < 0)
        return cell_mark_stuck(cell);
    log_trace("cell %s: gone", cell->id);
    return 0;
}

/* PIDs, times and cgroups from before a reboot name other things now. */
static void forget_former_boot(struct cell *cell)
{
    if (!machine_boot_id() || text_equal(cell->boot, machine_boot_id()))
        return;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        free_pointer(&cell->cgroup_parents[hierarchy]);
    cell->anchor = cell->holder = cell->keeper = cell->warden = (struct process_ref){0};
    cell->pid_namespace = cell->mount_namespace = cell->mount_namespace_id = cell->kill_at = 0;
}

void cell_close(struct cell *cell, enum cell_ending ending)
{
    AUTO_PIDS struct pids pids = {0};

    record_refresh(cell);
    forget_former_boot(cell);
    /* A step joins the cell and then reads this note. We write it and then list the processes.
     * So either the step is refused, or we see it. */
    if (!cell_is_closed(cell)) {
        cell->state = CELL_STOPPING;
        cell->ending = ending;
        record_note(cell, &cell->ending, &cell->state);
    }
    if (cell->kill_at || members_list(cell, NULL, &pids) < 0 || pids.count == 0)
        return;
    log_trace("cell %s: sending TERM to %zu processes", cell->id, pids.count);
    cell->kill_at = clock_now() + cell->grace;
    cell->killed = (int64_t)pids.count;
    record_note(cell, &cell->kill_at, &cell->killed);
    members_terminate(cell, NULL, &pids);
}

int cell_drain(struct cell *cell)
{
    if (cell->kill_at && members_wait(cell, NULL, cell->kill_at) < 0)
        log_trace("cell %s: the grace is over; sending KILL", cell->id);
    return members_kill(cell, NULL, clock_now() + cell->kill_timeout);
}

int cell_claim(struct cell *cell, int64_t deadline)
{
    for (struct retry retry = retry_until(deadline); record_claim(cell) < 0;) {
        if (error_code() != EAGAIN)
            return -1;
        if (!retry_wait(&retry))
            return fail_with(EAGAIN, "another jobcell process is still tearing it down");
    }
    return record_refresh(cell);
}

int cell_mark_stuck(struct cell *cell)
{
    struct error cause = *error_current();

    /* Retries must not make the record grow for ever. */
    if (cell->state != CELL_STUCK || !text_equal(cell->problem, cause.text)) {
        cell->state = CELL_STUCK;
        text_replace(&cell->problem, text_copy(cause.text));
        record_note(cell, &cell->state, &cell->problem);
    }
    record_retire(cell);
    *error_current() = cause;
    return -1;
}

int cell_observe(struct cell *cell)
{
    /* Locks first: what their holders did before letting go is then in the record. */
    bool owned = cell->local.record_fd >= 0 && record_has_owner(cell);
    bool claimed = cell->local.record_fd >= 0 && record_is_claimed(cell);

    if (cell->local.record_fd >= 0) {
        record_refresh(cell);
        if (record_is_gone(cell))
            return -1;
    }
    forget_former_boot(cell);
    if (cell->state == CELL_STUCK || cell->state == CELL_HELD)
        return (int)cell->state;
    if (cell->local.record_fd < 0 && cell->state == CELL_LIVE)
        return CELL_LIVE;
    if (claimed)
        return CELL_STOPPING;
    return owned ? (int)cell->state : CELL_DEAD;
}
