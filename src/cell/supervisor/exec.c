#include "cell/supervisor/exec.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/accounting/ledger.h"
#include "cell/accounting/report.h"
#include "cell/life.h"
#include "cell/results/transfer.h"
#include "cell/steps/step.h"
#include "cell/supervisor/relay.h"
#include "cell/sweep.h"
#include "linux/event.h"
#include "linux/interrupt.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/cgroup/cgroup.h"
#include "resource/namespace/enter.h"
#include "resource/scratch/label.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int open_record(const struct config *config, const char *id, struct cell **cell)
{
    if (store_check(config) < 0)
        return -1;
    if (store_open(config, id, cell) == 0)
        return 0;
    if (error_code() != ENOENT && error_code() != ENODATA)
        return -1;
    sweep_restore_record(config, id);
    return store_open(config, id, cell) < 0 ? fail_with(ENOENT, "there is no such live cell") : 0;
}

int exec_open_cell(const struct config *config, const char *id, struct cell **cell)
{
    AUTO_FREE char *plain_id = text_copy_part(id, strcspn(id, "@"));
    AUTO_CELL struct cell *found = NULL;

    if (open_record(config, plain_id, &found) < 0)
        return fail_in("cell %s", id);

    int state = cell_is_called(found, id) ? cell_observe(found) : -1;
    if (state < 0)
        return fail_with(ENOENT, "cell %s: there is no such live cell", id);
    if (state != CELL_LIVE)
        return fail_with(state == CELL_STARTING ? EAGAIN : ESHUTDOWN,
                         "cell %s: it is %s, and takes no steps", id,
                         cell_state_name((enum cell_state)state));
    if (cell_reach(found) < 0)
        return fail_in("cell %s", id);
    *cell = TAKE(found);
    return 0;
}

struct exec {
    struct relay relay;
    struct child child;
};

static void attend(void *context)
{
    struct exec *exec = context;

    for (int number = 0; (number = relay_next_signal(&exec->relay, exec->child.pid));)
        if (!exec->child.ended)
            process_signal(exec->child.pid, -1, number);
    relay_mirror_stop(&exec->relay, &exec->child);
}

/* The warden enforces the time limit too, but it may be dead. */
static void await(struct cell *cell, const struct child *child)
{
    if (event_wait_child(child, cell->life.deadline ? cell->life.deadline : NEVER))
        return;
    cell_close(cell, ENDING_TIMEOUT);
    /* Whoever else has the lock does the killing, and may have gone on to an epilog. */
    if (!event_wait_child(child, clock_now() + cell->life.grace) && cell_claim(cell, 0) == 0) {
        cell_kill_all(cell);
        record_unlock(cell);
    }
    event_wait_child(child, clock_now() + cell->kill_timeout);
}

static void account(struct cell *cell, const struct step *step, struct report *report)
{
    /* What ended the cell has not ended a step that was over by itself. */
    if (step->child->ended && step->child->status == 0 && cell->life.ending == ENDING_CANCELLED)
        cell->life.ending = ENDING_NONE;
    report_judge(report, cell, step->leaf, step->child);
    ledger_add(cell, *(char *const *)step->context, report);
    if (report->exit_code != 0 && cell->persistent && cell->hold.armed && !cell_is_closed(cell)) {
        cell->hold.step_failed = true;
        /* The record may be lost, as at a logout. */
        label_note(cell, &cell->hold.step_failed);
        if (record_note(cell, &cell->hold.step_failed) < 0)
            log_line("cell %s: cannot note that a step has failed: %s", cell->id, error_text());
    }
}

static int judge(struct cell *cell, const struct step *step, struct report *report)
{
    enum step_arrival arrival = step_arrival(step);

    record_refresh(cell);
    /* A teardown may kill a latecomer before that has seen the closed door. */
    if (arrival == STEP_CUT_OFF && cell_is_closed(cell) && cell->life.ending != ENDING_TIMEOUT)
        return fail("it is ending, and takes no more steps");
    if (arrival != STEP_REFUSED)
        account(cell, step, report);
    return 0;
}

static int run_step(struct cell *cell, struct exec *exec, char **argv, struct report *report)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    struct leaf_name leaf = step_new_leaf(EXEC_LEAF_PREFIX);
    struct step step = {
        .leaf = leaf.text,
        .body = step_exec,
        .context = argv,
        .child = &exec->child,
        .work_dir = here ? here : "",
        .is_from_session = true,
        .may_take_terminal = exec->relay.alone,
    };
    struct duty duty = {.fds = {exec->relay.signal_fd, -1}, .attend = attend, .context = exec};
    int result = step_spawn(cell, &step);
    int64_t started = clock_now();

    namespace_close(&cell->namespaces);
    if (result == 0) {
        step_release(&step);
        step_let_go_of_pipes(false);
        event_set_duty(&duty);
        await(cell, &exec->child);
        event_set_duty(NULL);
        report->wall = clock_now() - started;
        result = judge(cell, &step, report);
    }
    step_close(cell, &step);
    return result;
}

/* A step that races a teardown may fail at any point of its way in. */
static int explain_refusal(struct cell *cell)
{
    struct error cause = *error_current();

    record_refresh(cell);
    *error_current() = cause;
    return cell_is_closed(cell) ? fail("it is ending, and takes no more steps") : -1;
}

int exec_run(struct cell *cell, char **argv, int report_fd)
{
    struct report report = report_new();
    struct exec exec = {0};

    if (relay_start(&exec.relay) < 0 || run_step(cell, &exec, argv, &report) < 0) {
        explain_refusal(cell);
        report_failure(&report, cell);
    }
    report_write(report_fd, cell, &report);
    relay_finish(&exec.relay, report.signal, 0);
    return report.exit_code;
}

int exec_stage(struct cell *cell, const char *source, const char *destination)
{
    if (interrupt_catch() < 0)
        return -1;
    if (transfer(cell, &(struct transfer){TRANSFER_IN, source, destination}) == 0)
        return 0;
    interrupt_obey();
    explain_refusal(cell);
    return fail_in("cell %s", cell->id);
}
