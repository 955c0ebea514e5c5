#include "cell/life.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/accounting/account.h"
#include "cell/blockers.h"
#include "cell/hooks.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "cell/warden.h"
#include "linux/event.h"
#include "record/record.h"
#include "resource/cgroup/adopted.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/namespace/enter.h"
#include "resource/namespace/namespace.h"
#include "resource/resource.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"
#include "slurm/drain.h"

static const struct resource *const resources[] = {
    &slots_resource,
    &adopted_resource,
    &cgroup_resource,
    &scratch_resource,
    &before_namespaces_resource,
    &namespace_resource,
    &after_namespaces_resource,
    &sampler_resource,
};

static int acquire_resources(struct cell *cell)
{
    for (size_t i = 0; i < LENGTH(resources); i++) {
        if (resources[i]->name)
            log_trace("cell %s: acquiring %s", cell->id, resources[i]->name);
        if (resources[i]->acquire && resources[i]->acquire(cell) < 0)
            return -1;
    }
    if (cell->local.fallback && !cell->local.trial)
        log_line("no private /tmp here (%s); only TMPDIR is cleaned", cell->local.fallback);
    return 0;
}

/* A resource that will not go does not keep the others. */
static int release_resources(struct cell *cell, bool slow_ones_too)
{
    struct error first = {0};
    int result = 0;

    for (size_t i = LENGTH(resources); i-- > 0;) {
        if (resources[i]->is_slow && !slow_ones_too)
            continue;
        if (resources[i]->name)
            log_trace("cell %s: releasing %s", cell->id, resources[i]->name);
        if (resources[i]->release && resources[i]->release(cell) < 0 && result == 0) {
            first = *error_current();
            result = -1;
        }
        if (resources[i]->name)
            event_wait(-1, 0, 0);
    }
    *error_current() = first;
    return result;
}

static int start_time_limit(struct cell *cell)
{
    if (!cell->lasting || !cell->limits.time)
        return 0;
    cell->deadline = clock_now() + cell->limits.time;
    return record_note(cell, &cell->deadline) < 0 ? -1 : warden_start(cell);
}

static int go_live(struct cell *cell)
{
    if (record_refresh(cell) < 0)
        return -1;
    if (cell_is_closed(cell))
        return fail("it was destroyed while it was starting");
    if (event_interrupted())
        return fail("it was cancelled while it was starting");
    if ((!cell->slurm.is_job && hold_arm(cell) < 0) || start_time_limit(cell) < 0)
        return -1;
    cell->state = CELL_LIVE;
    /* An ordinary user's record goes at logout, and is then restored from the label. */
    if (cell->lasting && label_note(cell, &cell->mount_namespace, &cell->mount_namespace_id,
                                    &cell->ipc_namespace, &cell->deadline, &cell->state) < 0)
        return -1;
    account_open(cell);
    return record_note(cell, &cell->account.started, &cell->account.preparation, &cell->state);
}

int cell_build(struct cell *cell)
{
    /* Under Slurm a failure here could drain the node, so the copying is left to the first task. */
    if (acquire_resources(cell) < 0 || hook_begin(cell, HOOK_PROLOG) < 0 ||
        (!cell->slurm.is_job && staging_copy_in(cell) < 0) ||
        hook_begin(cell, HOOK_USER_PROLOG) < 0)
        return -1;
    return go_live(cell);
}

static int reach_under_lock(struct cell *cell)
{
    return namespace_open(cell) < 0 ? namespace_rebuild(cell) : 0;
}

int cell_reach(struct cell *cell)
{
    if (namespace_open(cell) == 0)
        return 0;
    if (!cell->lasting || cell_claim(cell, clock_now() + cell->kill_timeout) < 0)
        return -1;
    int result = cell_is_closed(cell) ? fail("it is ending, and takes no more steps")
                                      : reach_under_lock(cell);
    record_unlock(cell);
    return result;
}

/* The last work inside the cell, once the job's processes are gone. */
static int wind_up(struct cell *cell)
{
    bool must_enter = cell->hooks[HOOK_USER_EPILOG].due || cell->hooks[HOOK_EPILOG].due ||
                      cell->stage_out == STAGE_OUT_DUE ||
                      (cell->keep && !cell->held_since && scratch_is_in_memory(cell));

    /* What would be copied out is a new, empty scratch. */
    if (cell->stage_out == STAGE_OUT_DUE && scratch_is_in_memory(cell) &&
        namespace_open(cell) < 0) {
        cell->stage_out = STAGE_OUT_FAILED;
        record_note(cell, &cell->stage_out);
    }
    if (must_enter && reach_under_lock(cell) < 0)
        log_line("cell %s: %s", cell->id, error_text());
    hook_end(cell, HOOK_USER_EPILOG);
    staging_copy_out(cell);
    hook_end(cell, HOOK_EPILOG);
    cell->local.stage_out_failed = cell->stage_out == STAGE_OUT_FAILED;
    return must_enter && cell_drain(cell) < 0 ? -1 : hold_decide(cell);
}

/* Returns whether the warden has taken on what is slow. */
static bool hand_over(struct cell *cell)
{
    if (!cell->background_delete || !cell->local.may_hand_over || cell->held_since ||
        cell->state == CELL_STUCK || release_resources(cell, false) < 0)
        return false;
    cell->deleting = true;
    if (record_note(cell, &cell->deleting) < 0 || warden_start(cell) < 0) {
        cell->deleting = false;
        return false;
    }
    /* The warden has them open too, so the unmounting falls to it. */
    namespace_close(cell);
    close_fd(&cell->local.scratch_lock);
    log_trace("cell %s: process %d deletes the rest", cell->id, (int)cell->warden.pid);
    return true;
}

int cell_teardown(struct cell *cell)
{
    if (cell->slurm.unbuilt)
        return record_delete(cell);
    /* After a reboot, a held volume must be mounted again. */
    if (cell->state == CELL_HELD && !cell->local.reboot_is_unnoted)
        return 0;
    /* Processes die before files go: on NFS, a file that is open cannot be deleted. */
    if (!TAKE_AND_LEAVE(cell->local.is_drained, false)) {
        cell_close(cell, ENDING_NONE);
        if (cell_drain(cell) < 0)
            return cell_mark_stuck(cell);
    }
    account_close(cell, NULL);
    /* The next job need not wait for the deletion to have the slots. */
    if (wind_up(cell) < 0 || slots_resource.release(cell) < 0 || record_retire(cell) < 0)
        return cell_mark_stuck(cell);
    if (hand_over(cell))
        return 0;
    /* If we claimed the cell before its warden could, that still has the mount namespace open. */
    if (cell_is_handed_over(cell))
        warden_dismiss(cell);
    if (release_resources(cell, true) < 0 || drain_lift(cell) < 0)
        return cell_mark_stuck(cell);
    warden_dismiss(cell);
    if ((cell->held_since ? hold_begin(cell) : record_delete(cell)) < 0)
        return cell_mark_stuck(cell);
    if (!cell->held_since)
        account_file(cell);
    log_trace("cell %s: %s", cell->id, cell->held_since ? "held" : "gone");
    return 0;
}

static bool is_overdue(const struct cell *cell)
{
    return cell->deadline && clock_now() >= cell->deadline;
}

void cell_close(struct cell *cell, enum cell_ending ending)
{
    AUTO_PIDS struct pids pids = {0};

    record_refresh(cell);
    if (cell->local.reboot_is_unnoted)
        record_note(cell, &cell->boot, &cell->rebooted);
    cell->local.reboot_is_unnoted = false;
    /* A step joins the cell and then reads this note. We write it and then list the processes.
     * So either the step is refused, or we see it. */
    if (!cell_is_closed(cell)) {
        adopted_note(cell);
        cell->state = CELL_STOPPING;
        cell->ending = is_overdue(cell) ? ENDING_TIMEOUT : ending;
        record_note(cell, &cell->ending, &cell->state);
    } else if (record_is_claimed(cell)) {
        return; /* what runs now may be that teardown's epilog */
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
    int64_t deadline = clock_now() + cell->kill_timeout;
    if (members_kill(cell, NULL, deadline) < 0)
        return -1;
    return cell->has_aside ? members_kill(cell, ASIDE, deadline) : 0;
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

int64_t cell_teardown_patience(const struct cell *cell)
{
    int64_t patience = cell->grace + 2 * cell->kill_timeout + SECOND;

    for (enum hook_kind kind = HOOK_USER_EPILOG; kind < HOOK_COUNT; kind++)
        patience += cell->hooks[kind].timeout;
    return patience + (cell_may_be_held(cell) ? cell->stage_timeout : 0);
}

void cell_log_stuck(const struct cell *cell)
{
    holders_blame(cell);
    if (cell->state == CELL_STUCK)
        error_advise("will retry");
    log_line("cell %s: %s", cell->id, error_text());
}

int cell_mark_stuck(struct cell *cell)
{
    struct error cause = *error_current();
    bool was_stuck = cell->state == CELL_STUCK;

    /* Retries must not make the record grow for ever. */
    if (!was_stuck || !text_equal(cell->problem, cause.text)) {
        cell->state = CELL_STUCK;
        cell->stuck_since = cell->stuck_since ? cell->stuck_since : clock_now();
        text_replace(&cell->problem, text_copy(cause.text));
        record_note(cell, &cell->state, &cell->problem, &cell->stuck_since);
    }
    drain_if_due(cell);
    record_retire(cell);
    if (!was_stuck || !process_ref_alive(cell->warden))
        warden_start(cell);
    *error_current() = cause;
    return -1;
}

int cell_observe(struct cell *cell)
{
    if (cell->local.record_fd < 0 && cell->state == CELL_LIVE)
        return CELL_LIVE;
    if (cell->local.record_fd < 0)
        return cell->held_since ? CELL_HELD : CELL_DEAD;

    /* Locks first: what their holders did before letting go is then in the record. */
    bool owned = record_has_owner(cell);
    bool claimed = record_is_claimed(cell);

    record_refresh(cell);
    if (record_is_gone(cell))
        return -1;
    if (owned || cell->state == CELL_STUCK || cell->state == CELL_HELD)
        return (int)cell->state;
    if (cell->lasting && cell->state == CELL_LIVE && !cell->rebooted && !is_overdue(cell))
        return CELL_LIVE;
    return claimed || (cell->deleting && process_ref_alive(cell->warden)) ? CELL_STOPPING
                                                                          : CELL_DEAD;
}
