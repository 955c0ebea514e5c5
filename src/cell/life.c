#include "cell/life.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/accounting/account.h"
#include "cell/blockers.h"
#include "cell/hooks.h"
#include "cell/overseer.h"
#include "cell/results/hold.h"
#include "cell/results/spill.h"
#include "cell/results/staging.h"
#include "cell/warden.h"
#include "linux/event.h"
#include "record/history.h"
#include "record/record.h"
#include "record/usage.h"
#include "resource/cgroup/adopted.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/namespace/enter.h"
#include "resource/namespace/namespace.h"
#include "resource/resource.h"
#include "resource/scratch/disposal.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"
#include "resource/slots/slots.h"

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
    if (cell->namespaces.fallback && !cell->life.is_trial)
        log_line("no private /tmp here (%s); only TMPDIR is cleaned", cell->namespaces.fallback);
    return 0;
}

/* A resource that will not go does not keep the others. */
static int release_resources(struct cell *cell, const struct teardown *teardown, bool slow_ones_too)
{
    struct error first = {0};
    int result = 0;

    for (size_t i = LENGTH(resources); i-- > 0;) {
        if (resources[i]->is_slow && !slow_ones_too)
            continue;
        if (resources[i]->name)
            log_trace("cell %s: releasing %s", cell->id, resources[i]->name);
        if (resources[i]->release && resources[i]->release(cell, teardown) < 0 && result == 0) {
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
    if (!cell->persistent || !cell->limits.time)
        return 0;
    cell->life.deadline = clock_now() + cell->limits.time;
    return record_note(cell, &cell->life.deadline) < 0 ? -1 : warden_start(cell);
}

static int check_still_wanted(struct cell *cell)
{
    if (record_refresh(cell) < 0)
        return -1;
    if (cell_is_closed(cell))
        return fail("it was destroyed while it was starting");
    return event_interrupted() ? fail("it was cancelled while it was starting") : 0;
}

/* Arming waits for the disk. A job that is called off meanwhile has made nothing to keep. */
static int arm_unless_called_off(struct cell *cell)
{
    if (hold_arm(cell) < 0)
        return -1;
    if (check_still_wanted(cell) == 0)
        return 0;

    struct error cause = *error_current();

    hold_release(cell);
    *error_current() = cause;
    return -1;
}

static int go_live(struct cell *cell)
{
    bool arms = cell_may_be_held(cell) && !cell->policies.stages_in_late;

    if (check_still_wanted(cell) < 0 || (arms && arm_unless_called_off(cell) < 0) ||
        start_time_limit(cell) < 0)
        return -1;
    cell->state = CELL_LIVE;
    /* An ordinary user's record goes at logout, and is then restored from the label. */
    if (cell->persistent &&
        label_note(cell, &cell->namespaces.mount, &cell->namespaces.mount_id, &cell->namespaces.ipc,
                   &cell->life.deadline, &cell->life.warden, &cell->state) < 0)
        return -1;
    account_open(cell);
    return record_note(cell, &cell->account.started, &cell->account.preparation, &cell->state);
}

int cell_build(struct cell *cell)
{
    if (acquire_resources(cell) < 0 || hook_begin(cell, HOOK_PROLOG) < 0 ||
        (!cell->policies.stages_in_late && staging_copy_in(cell) < 0) ||
        hook_begin(cell, HOOK_USER_PROLOG) < 0)
        return -1;
    return go_live(cell);
}

int cell_stage_in(struct cell *cell)
{
    struct staging *staging = &cell->staging;

    if (record_note(cell, &staging->values, &staging->has_other_tasks) < 0 ||
        label_note(cell, &staging->values, &staging->has_other_tasks) < 0 ||
        staging_copy_in(cell) < 0 || hold_arm(cell) < 0)
        return -1;
    /* A second stage-in would undo the job's work. */
    staging->is_in = true;
    return label_note(cell, &staging->is_in) < 0 ? -1 : record_note(cell, &staging->is_in);
}

int cell_stage_out(struct cell *cell, bool is_final)
{
    if (cell->staging.out == STAGE_OUT_DUE) {
        /* In new namespaces, a folder that was in memory would be empty. */
        if (namespace_open(cell) < 0 && (spill_is_needed(cell) || namespace_rebuild(cell) < 0))
            return -1;
        if (!staging_try_out(cell))
            /* A copy that was called off is made again by the teardown. */
            cell->staging.out = event_interrupted() ? STAGE_OUT_DUE : STAGE_OUT_FAILED;
        else if (is_final)
            cell->staging.out = STAGE_OUT_NONE;
        /* What is still running may yet make the source. */
        cell->staging.lacks_only_sources &= is_final && cell->staging.out == STAGE_OUT_FAILED;
        /* Without the note, the teardown only copies again. */
        record_note(cell, &cell->staging.lacks_only_sources, &cell->staging.out);
    }
    if (cell->staging.out == STAGE_OUT_FAILED && hold_decide(cell, false) < 0)
        return -1;
    return cell->staging.out == STAGE_OUT_FAILED || cell->staging.has_failed
               ? fail("its stage-out failed")
               : 0;
}

static int reach_under_lock(struct cell *cell)
{
    return namespace_open(cell) < 0 ? namespace_rebuild(cell) : 0;
}

int cell_reach(struct cell *cell)
{
    if (namespace_open(cell) == 0)
        return 0;
    if (!cell->persistent || cell_claim(cell, clock_now() + cell->kill_timeout) < 0)
        return -1;
    int result = cell_is_closed(cell) ? fail("it is ending, and takes no more steps")
                                      : reach_under_lock(cell);
    record_unlock(cell);
    return result;
}

/* The last work inside the cell, once the job's processes are gone. */
static int wind_up(struct cell *cell, struct teardown *teardown)
{
    bool may_spill = hold_is_wanted(cell) && spill_is_needed(cell);
    bool must_enter = cell->hooks.of[HOOK_USER_EPILOG].due || cell->hooks.of[HOOK_EPILOG].due ||
                      cell->staging.out == STAGE_OUT_DUE || may_spill;
    bool memory_is_lost = may_spill && (cell->rebooted || namespace_open(cell) < 0);

    /* What would be copied out is a new, empty folder. */
    if (cell->staging.out == STAGE_OUT_DUE && memory_is_lost && spill_has_results_in_memory(cell)) {
        cell->staging.out = STAGE_OUT_FAILED;
        record_note(cell, &cell->staging.out);
    }
    if (must_enter && reach_under_lock(cell) < 0)
        log_line("cell %s: %s", cell->id, error_text());
    hook_end(cell, HOOK_USER_EPILOG, teardown);
    staging_copy_out(cell);
    hook_end(cell, HOOK_EPILOG, teardown);
    teardown->stage_out_failed = cell->staging.out == STAGE_OUT_FAILED;
    if (teardown->stage_out_failed)
        account_note_failed_stage_out(cell);
    return must_enter && cell_kill_all(cell) < 0 ? -1 : hold_decide(cell, memory_is_lost);
}

/* Then a warden would cost more than it saves. A job that has hardly run cannot have put much in
 * memory. Adopted cgroups may be waiting for us to end. */
static bool has_nothing_slow(const struct cell *cell)
{
    int64_t cpu_time = usage_parse(cell->account.usage).of[FIGURE_CPU];

    return !cell->policies.adopts_cgroups && cpu_time >= 0 &&
           cpu_time + cell->account.preparation < MICROSECONDS / 100 && disposal_is_trivial(cell);
}

/* Returns whether the warden has taken on what is slow. */
static bool hand_over(struct cell *cell, const struct teardown *teardown)
{
    if (!cell->scratch.background_delete || !teardown->may_hand_over || cell->hold.since ||
        cell->state == CELL_STUCK || has_nothing_slow(cell) ||
        release_resources(cell, teardown, false) < 0)
        return false;
    cell->life.deleting = true;
    if (record_note(cell, &cell->life.deleting) < 0 || warden_start(cell) < 0) {
        cell->life.deleting = false;
        return false;
    }
    /* The warden has them open too, so the unmounting falls to it. */
    namespace_close(&cell->namespaces);
    close_fd(&cell->scratch.lock);
    log_trace("cell %s: process %d deletes the rest", cell->id, (int)cell->life.warden.pid);
    return true;
}

/* Only the record is left, and the scratch if that is to be held. */
static int conclude(struct cell *cell, const struct teardown *teardown)
{
    if (cell->hold.since) {
        log_trace("cell %s: held", cell->id);
        return hold_begin(cell, !teardown->unattended);
    }
    if (record_delete(cell) < 0)
        return -1;
    if (account_release(&cell->account) && !teardown->defers_history)
        history_add(cell);
    log_trace("cell %s: gone", cell->id);
    return 0;
}

/* A scheduler may leave the cgroups of a job whose tasks could not start. */
static int remove_placeholder(struct cell *cell, const struct teardown *teardown)
{
    if (adopted_resource.release(cell, teardown) < 0 || overseer_tell_clean(cell) < 0)
        return cell_mark_stuck(cell);
    warden_dismiss(cell);
    return record_delete(cell);
}

int cell_teardown(struct cell *cell, struct teardown *teardown)
{
    if (cell->life.is_placeholder)
        return remove_placeholder(cell, teardown);
    /* After a reboot, a held volume must be mounted again. */
    if (cell->state == CELL_HELD && !cell->file.reboot_is_unnoted)
        return 0;
    /* Processes die before files go: on NFS, a file that is open cannot be deleted. */
    if (!teardown->has_killed_all) {
        cell_close(cell, ENDING_NONE);
        if (cell_kill_all(cell) < 0)
            return cell_mark_stuck(cell);
    }
    if (account_close(cell, NULL) && !teardown->unattended)
        account_print_summary(cell);
    /* The next job need not wait for the deletion to have the slots. */
    if (wind_up(cell, teardown) < 0 || slots_resource.release(cell, teardown) < 0 ||
        record_retire(cell) < 0)
        return cell_mark_stuck(cell);
    if (staging_has_failed(&cell->staging) && !cell->hold.is_over)
        overseer_tell_undelivered(cell);
    if (hand_over(cell, teardown))
        return 0;
    /* If we claimed the cell before its warden could, that still has the mount namespace open. */
    if (cell_is_handed_over(cell))
        warden_dismiss(cell);
    if (release_resources(cell, teardown, true) < 0 || overseer_tell_clean(cell) < 0)
        return cell_mark_stuck(cell);
    warden_dismiss(cell);
    return conclude(cell, teardown) < 0 ? cell_mark_stuck(cell) : 0;
}

static bool is_overdue(const struct cell *cell)
{
    return cell->life.deadline && clock_now() >= cell->life.deadline;
}

void cell_close(struct cell *cell, enum cell_ending ending)
{
    AUTO_PIDS struct pids pids = {0};

    record_refresh(cell);
    if (cell->file.reboot_is_unnoted)
        record_note(cell, &cell->boot, &cell->rebooted);
    cell->file.reboot_is_unnoted = false;
    /* A step joins the cell and then reads this note. We write it and then list the processes.
     * So either the step is refused, or we see it. */
    if (!cell_is_closed(cell)) {
        adopted_note(cell);
        cell->state = CELL_STOPPING;
        cell->life.ending = is_overdue(cell) ? ENDING_TIMEOUT : ending;
        record_note(cell, &cell->life.ending, &cell->state);
    } else if (record_is_claimed(cell)) {
        return; /* what runs now may be that teardown's epilog */
    }
    if (cell->life.kill_at || members_list(cell, NULL, &pids) < 0 || pids.count == 0)
        return;
    log_trace("cell %s: sending TERM to %zu processes", cell->id, pids.count);
    cell->life.kill_at = clock_now() + cell->life.grace;
    cell->life.killed = (int64_t)pids.count;
    record_note(cell, &cell->life.kill_at, &cell->life.killed);
    members_terminate(cell, NULL, &pids);
}

int cell_kill_all(struct cell *cell)
{
    if (cell->life.kill_at && members_wait(cell, NULL, cell->life.kill_at) < 0)
        log_trace("cell %s: the grace is over; sending KILL", cell->id);
    int64_t deadline = clock_now() + cell->kill_timeout;
    if (members_kill(cell, NULL, deadline) < 0)
        return -1;
    return cell->cgroups.has_aside ? members_kill(cell, ASIDE, deadline) : 0;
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
    int64_t patience = cell->life.grace + 2 * cell->kill_timeout + SECOND;

    for (enum hook_kind kind = HOOK_USER_EPILOG; kind < HOOK_COUNT; kind++)
        patience += cell->hooks.of[kind].timeout;
    return patience + (cell_may_be_held(cell) ? cell->staging.timeout : 0);
}

void cell_log_stuck(const struct cell *cell)
{
    blockers_blame(cell);
    if (cell->state == CELL_STUCK)
        error_advise("will retry");
    log_line("cell %s: %s", cell->id, error_text());
}

int cell_mark_stuck(struct cell *cell)
{
    struct error cause = *error_current();
    bool was_stuck = cell->state == CELL_STUCK;

    /* Retries must not make the record grow for ever. */
    if (!was_stuck || !text_equal(cell->life.problem, cause.text)) {
        cell->state = CELL_STUCK;
        cell->life.stuck_since = cell->life.stuck_since ? cell->life.stuck_since : clock_now();
        text_replace(&cell->life.problem, text_copy(cause.text));
        record_note(cell, &cell->state, &cell->life.problem, &cell->life.stuck_since);
    }
    overseer_tell_stuck(cell);
    record_retire(cell);
    if (!was_stuck || !process_ref_alive(cell->life.warden))
        warden_start(cell);
    *error_current() = cause;
    return -1;
}

int cell_observe(struct cell *cell)
{
    if (cell->file.fd < 0 && cell->state == CELL_LIVE)
        return CELL_LIVE;
    if (cell->file.fd < 0)
        return cell->hold.since ? CELL_HELD : CELL_DEAD;

    /* Locks first: what their holders did before letting go is then in the record. */
    bool owned = record_has_owner(cell);
    bool claimed = record_is_claimed(cell);

    record_refresh(cell);
    if (record_is_gone(cell))
        return -1;
    if (owned || cell->state == CELL_STUCK || cell->state == CELL_HELD)
        return (int)cell->state;
    if (cell->persistent && cell->state == CELL_LIVE && !cell->rebooted && !is_overdue(cell))
        return CELL_LIVE;
    if (claimed || (cell->life.deleting && process_ref_alive(cell->life.warden)))
        return CELL_STOPPING;
    return CELL_DEAD;
}
