#include "cell/accounting/account.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/accounting/gauge.h"
#include "cell/accounting/ledger.h"
#include "cell/accounting/summary.h"
#include "cell/steps/step.h"
#include "linux/daemon.h"
#include "linux/fds.h"
#include "linux/tool.h"
#include "record/record.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static _Noreturn void become_sampler(struct cell *cell)
{
    AUTO_FREE char *program = tool_beside("jobcell-metrics");

    /* Noted while we still share the parent's locks, so that no teardown can miss us. */
    if (process_ref_of(getpid(), &cell->account.sampler) < 0 ||
        record_note(cell, &cell->account.sampler) < 0)
        _exit(1);
    daemon_detach("jobcell-sampler", NULL, 0);
    setenv("JOBCELL_STATE_DIR", cell->state_dir, 1);
    setenv("JOBCELL_DATA_DIR", cell->account.data_dir, 1);
    setenv("JOBCELL_NODE", cell->node, 1);
    execl(program, "jobcell-sampler", "sample", cell->name, NULL);
    log_line("cell %s: --sample: cannot run %s", cell->id, program);
    _exit(1);
}

static int start_sampler(struct cell *cell)
{
    if (!cell->account.sample_interval)
        return 0;

    pid_t pid = child_fork();

    if (pid == 0)
        become_sampler(cell);
    /* We note it too, so that it is never taken for one of the job's. */
    return pid < 0 || process_ref_of(pid, &cell->account.sampler) < 0
               ? -1
               : record_note(cell, &cell->account.sampler);
}

/* One that is blocked on a disk dies when that answers, and holds nothing of the cell's. */
static int stop_sampler(struct cell *cell, const struct teardown *teardown)
{
    (void)teardown;
    process_ref_end(cell->account.sampler, clock_now() + SECOND);
    return 0;
}

const struct resource sampler_resource = {NULL, start_sampler, stop_sampler};

void account_open(struct cell *cell)
{
    bool has_run_something = cell->staging.ins.count || cell->hooks.of[HOOK_USER_PROLOG].command;

    cell->account.started = clock_calendar();
    if (has_run_something && !cell->policies.adopts_cgroups)
        cell->account.preparation =
            MAX(report_usage(cell, NULL, !cell->persistent).of[FIGURE_CPU], 0);
}

static const char *unseen_outcome(const struct cell *cell)
{
    if (cell->life.ending == ENDING_TIMEOUT)
        return "timeout";
    if (!cell->persistent || cell->rebooted)
        return "lost";
    return cell->account.started ? "ended" : "error";
}

bool account_close(struct cell *cell, const struct report *report)
{
    struct account *account = &cell->account;

    if (account->ended)
        return false;

    struct usage usage = report ? report->usage : report_usage(cell, NULL, false);
    struct usage steps = ledger_total(&cell->account);

    /* A step's processes were reaped by its `exec`, so the job's figures do not have them. */
    for (enum figure figure = FIGURE_READ; figure <= FIGURE_WRITTEN; figure++)
        if (steps.of[figure] >= 0)
            steps.of[figure] += MAX(usage.of[figure], 0);
    usage_raise(&usage, &steps);
    account->ended =
        report && account->started ? account->started + report->wall : clock_calendar();
    if (cell->account.summary && account->started && usage.of[FIGURE_SCRATCH] < 0)
        usage.of[FIGURE_SCRATCH] = gauge_measure(cell);
    text_replace(&account->usage, usage_format(&usage));
    text_replace(&account->outcome,
                 text_copy(report ? report_outcome(report) : unseen_outcome(cell)));
    text_replace(&account->exit_code, report ? text_format("%d", report->exit_code) : NULL);
    record_note(cell, &account->outcome, &account->exit_code, &account->usage, &account->ended);
    return true;
}

void account_note_failed_stage_out(struct cell *cell)
{
    struct account *account = &cell->account;

    if (!text_equal(account->exit_code, "0"))
        return;
    text_replace(&account->outcome, text_copy("error"));
    text_replace(&account->exit_code, text_format("%d", EXIT_OWN_FAILURE));
    record_note(cell, &account->outcome, &account->exit_code);
}

void account_print_summary(const struct cell *cell)
{
    if (cell->account.summary && cell->account.started)
        summary_print(cell);
}

bool account_release(struct account *account)
{
    if (!account->history_size || !account->data_dir)
        return false;
    account->released = clock_calendar();
    return true;
}
