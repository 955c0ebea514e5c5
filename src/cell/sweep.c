#include "cell/sweep.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/overseer.h"
#include "cell/results/hold.h"
#include "cell/survey.h"
#include "cell/warden.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"

#include <signal.h>
#include <unistd.h>

/* Longer than a front takes to replace a keeper that hangs. */
#define SUPERVISOR_PATIENCE (6 * SECOND)

struct sweep {
    const struct config *config;
    void (*cleaned)(const struct cell *cell);
    const char *victim; /* the id to destroy, if any */
    bool spares_held;   /* they are earlier runs of that id */
    bool has_overseers_held;
    int adopted;
    int remaining;
};

static void count_failure(struct sweep *sweep, const struct cell *cell)
{
    cell_log_stuck(cell);
    sweep->remaining++;
}

static int claim_and_tear_down(struct cell *cell, struct teardown *teardown, bool releases_hold)
{
    if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0)
        return -1;
    if (record_is_gone(cell) || (teardown->may_hand_over && cell_is_handed_over(cell)))
        return 0;
    return releases_hold && hold_release(cell) < 0 ? -1 : cell_teardown(cell, teardown);
}

/* Gives an orphan its record back, and so leaves it to the usual life cycle. */
static void adopt(struct cell *orphan, void *context)
{
    struct sweep *sweep = context;

    if (sweep->victim && cell_is_called(orphan, sweep->victim))
        orphan->state = CELL_STOPPING;
    /* A live job's supervisors need no record to clean up. */
    if (orphan->state == CELL_LIVE && !orphan->persistent)
        return;
    sweep->adopted++;
    if (store_prepare(sweep->config) < 0 || record_create(orphan) < 0) {
        if (error_code() != EEXIST)
            count_failure(sweep, orphan);
    } else if (orphan->state == CELL_LIVE) {
        log_line("cell %s: its record was lost, and has been made again from its label",
                 orphan->id);
        /* The one that it had is watching the lost record. */
        if (orphan->life.deadline && warden_start(orphan) < 0)
            log_line("cell %s: only a sweep will enforce its time limit: %s", orphan->id,
                     error_text());
    }
}

bool sweep_restore_record(const struct config *config, const char *id)
{
    struct sweep sweep = {.config = config};

    if (label_exists_for_id(config, id))
        label_each_orphan(config, adopt, &sweep);
    return sweep.adopted;
}

static void discard_unfinished(const struct config *config, const char *name)
{
    AUTO_CELL struct cell *cell = NULL;
    AUTO_FREE char *path = store_path(config, name);

    if (store_open(config, name, &cell) < 0 && error_code() == ENODATA)
        record_discard_unfinished(path);
    else if (cell && label_outranks_record(cell) && cell_claim(cell, 0) == 0 &&
             cell->state == CELL_STARTING)
        record_delete(cell);
}

static int gather(struct sweep *sweep, const char *id)
{
    AUTO_STRINGS struct strings names = {0};

    if (store_list(sweep->config, id, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names)
        discard_unfinished(sweep->config, name);
    if (label_each_orphan(sweep->config, adopt, sweep) < 0 ||
        (!id && scratch_each_stray(sweep->config, adopt, sweep) < 0)) {
        log_error();
        sweep->remaining += !id;
    }
    return 0;
}

static void close_if_dead(struct cell *cell, enum cell_state state, void *context)
{
    (void)context;
    if (state == CELL_DEAD)
        cell_close(cell, ENDING_NONE);
}

static void finish_if_dead(struct cell *cell, enum cell_state state, void *context)
{
    struct sweep *sweep = context;
    /* Another sweep may be at it. We wait, so that our success means that the cell is gone. */
    bool abandoned = state == CELL_STOPPING && !record_has_owner(cell);
    bool expired = hold_has_expired(&cell->hold);

    bool needs_mount = state == CELL_HELD && cell->file.reboot_is_unnoted;

    sweep->has_overseers_held |= state == CELL_HELD && cell->policies.overseer;
    if (abandoned && cell->life.deleting && !sweep->cleaned)
        return;
    if (state != CELL_DEAD && state != CELL_STUCK && !abandoned && !expired && !needs_mount)
        return;
    if (claim_and_tear_down(cell, &(struct teardown){.unattended = true}, expired) < 0) {
        /* A deletion in the background may take as long as it needs. */
        if (error_code() != EAGAIN || !cell->life.deleting)
            count_failure(sweep, cell);
    } else if (sweep->cleaned && cell->state != CELL_HELD) {
        sweep->cleaned(cell);
    }
}

static void count_problem(const char *id, const char *problem, void *context)
{
    log_line("cell %s: %s", id, problem);
    ((struct sweep *)context)->remaining++;
}

static void attend_if_held(struct cell *cell, enum cell_state state, void *context)
{
    const int64_t *deadline = context;

    if (state == CELL_HELD && clock_now() < *deadline)
        overseer_tell_held(cell);
}

/* Last, and not for long: each may wait for a file server or a scheduler. */
static void attend_held(const struct config *config)
{
    int64_t deadline = clock_now() + SECOND;

    survey_cells(config, &(struct survey){.quiet = true,
                                          .only_retired = true,
                                          .visit = attend_if_held,
                                          .context = &deadline});
}

int sweep_all(const struct config *config, void (*cleaned)(const struct cell *cell))
{
    struct sweep sweep = {.config = config, .cleaned = cleaned};

    overseers_watch(config, &(struct watch){true, count_problem, &sweep});
    /* All get their TERM first, so that their graces run at the same time. */
    if (gather(&sweep, NULL) < 0 ||
        survey_cells(config, &(struct survey){.visit = close_if_dead, .quiet = true}) < 0)
        return -1;

    int unreadable =
        survey_cells(config, &(struct survey){.visit = finish_if_dead, .context = &sweep});

    if (sweep.has_overseers_held)
        attend_held(config);
    return unreadable < 0 ? -1 : unreadable + sweep.remaining;
}

int sweep_orphans(const struct config *config, void (*cleaned)(const struct cell *cell))
{
    struct sweep sweep = {.config = config};

    if (label_each_orphan(config, adopt, &sweep) < 0) {
        log_error();
        return 1;
    }
    return sweep.adopted ? sweep_all(config, cleaned) : sweep.remaining;
}

/* Its supervisors have the job's status to collect, so the teardown is theirs if they want it. */
static void await_supervisors(struct cell *cell)
{
    process_ref_signal(cell->life.keeper, SIGTERM);

    for (struct retry retry = retry_until(clock_now() + SUPERVISOR_PATIENCE);
         record_has_owner(cell) && !record_is_claimed(cell) && retry_wait(&retry);)
        continue;
    /* A keeper that hangs would keep the namespaces. */
    if (record_has_owner(cell) && !record_is_claimed(cell))
        process_ref_end(cell->life.keeper, clock_now() + SECOND);
}

static void notice_current_run(struct cell *cell, enum cell_state state, void *context)
{
    struct sweep *sweep = context;

    sweep->spares_held |= state != CELL_HELD && !cell->hold.since && !cell->life.deleting;
}

/* A script's routine `destroy ID` must not take files that nobody has had the chance to fetch. */
static bool spare_if_held(struct sweep *sweep, struct cell *cell)
{
    if (!cell->hold.since || text_equal(sweep->victim, cell->name))
        return false;
    if (sweep->spares_held) {
        log_line("cell %s, an earlier run, is still held", cell->name);
        return true;
    }
    if (cell->state != CELL_HELD || !cell->hold.untold)
        return false;
    hold_begin(cell, true);
    sweep->remaining++;
    return true;
}

static void destroy(struct cell *cell, enum cell_state state, void *context)
{
    struct sweep *sweep = context;
    /* Only what its user has been told is being kept is thrown away. */
    bool releases_hold = state == CELL_HELD || cell->hold.since ||
                         (state == CELL_STUCK && cell->staging.out == STAGE_OUT_FAILED);

    if (spare_if_held(sweep, cell))
        return;
    if (state == CELL_LIVE && overseer_tell_destroy(cell) < 0) {
        log_line("cell %s: %s", cell->id, error_text());
        sweep->remaining++;
        return;
    }
    /* The note that was lost may have been of a step that failed. */
    bool may_have_failed = cell->hold.step_failed || (cell->persistent && record_lost_a_note(cell));

    if (!may_have_failed || (state == CELL_STUCK && !record_lost_a_note(cell)))
        hold_disarm(cell);
    if (state != CELL_HELD)
        cell_close(cell, ENDING_CANCELLED);
    /* Also if another has closed it already: its builder may still be at work. */
    if (state <= CELL_STOPPING && record_has_owner(cell) && !record_is_claimed(cell))
        await_supervisors(cell);
    /* Whoever destroys a cell that is being deleted already wants that done now. */
    struct teardown teardown = {.may_hand_over = !cell->life.deleting};

    if (cell->life.deleting)
        warden_dismiss(cell);
    if (claim_and_tear_down(cell, &teardown, releases_hold) < 0) {
        count_failure(sweep, cell);
    } else if (cell->state == CELL_HELD) {
        log_line("cell %s remains; destroy it again to delete its files", cell->id);
        sweep->remaining++;
    } else {
        sweep->remaining += teardown.stage_out_failed;
    }
}

int sweep_destroy(const struct config *config, const char *id)
{
    struct sweep sweep = {.config = config, .victim = id};
    const struct survey first_look = {
        .id = id, .quiet = true, .visit = notice_current_run, .context = &sweep};

    if (gather(&sweep, id) < 0 || survey_cells(config, &first_look) < 0)
        return -1;

    int unreadable =
        survey_cells(config, &(struct survey){.id = id, .visit = destroy, .context = &sweep});

    return unreadable < 0 ? -1 : unreadable + sweep.remaining;
}

/* Returns 0 if the id may be free now. */
static int evict(const struct config *config, const char *id)
{
    AUTO_CELL struct cell *former = NULL;

    discard_unfinished(config, id);
    if (store_open(config, id, &former) < 0)
        return error_code() == ENOENT || error_code() == ENODATA ? 0 : -1;

    int state = cell_observe(former);
    struct teardown teardown = {.unattended = true};

    if (state == CELL_STARTING || state == CELL_LIVE ||
        (state == CELL_STOPPING && former->life.kill_at && record_has_owner(former)))
        return fail_with(EEXIST, "that id is in use by a live cell");
    /* A supervisor that is finishing frees the id in a moment. */
    if (state >= 0 && !record_has_owner(former) &&
        claim_and_tear_down(former, &teardown, false) < 0)
        log_line("cell %s: its earlier run: %s", id, error_text());
    return 0;
}

int sweep_take_id(const struct config *config, struct cell *cell)
{
    struct retry retry = retry_until(NEVER);

    for (int attempt = 0; record_create(cell) < 0; attempt++) {
        if (error_code() != EEXIST || evict(config, cell->id) < 0)
            return -1;
        if (attempt == 30)
            return fail_with(EEXIST, "that id is in use by a cell that is still ending");
        retry_wait(&retry);
    }
    return 0;
}

void sweep_start_if_due(const struct config *config, struct child *sweeper)
{
    if (!store_sweep_is_due(config))
        return;
    sweeper->pid = child_fork();
    if (sweeper->pid == 0) {
        daemon_detach("jobcell-sweep", NULL, 0);
        _exit(sweep_all(config, NULL) != 0);
    }
    if (sweeper->pid > 0)
        child_watch(sweeper);
}

void sweep_leave_running(struct child *sweeper)
{
    if (sweeper->pid > 0)
        event_wait_child(sweeper, clock_now() + SECOND / 4);
    child_forget(sweeper);
}
