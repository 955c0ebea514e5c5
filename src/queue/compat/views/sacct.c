/* sacct: a line for each job, and one for each of its steps. */
#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/gathering.h"
#include "queue/compat/views/inputs.h"
#include "queue/compat/views/ledger.h"
#include "queue/compat/views/period.h"
#include "queue/compat/views/states.h"
#include "queue/compat/views/steps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define FLAGS                                                                                      \
    "jobs,j= user,u= uid= allusers,a group,g= gid= name= state,s= states= partition,r= "           \
    "accounts,A= qos,q= wckeys,W= constraints,C= reason,R= nodelist,N= starttime,S= endtime,E= "   \
    "truncate,T allocations,X array brief,b long,l expand-patterns " LEDGER_FLAGS                  \
    "helpstate duplicates,D allclusters,L clusters,M= local federation use-local-uid verbose,v"

#define USUAL "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF "JobID,State,ExitCode"
#define LONG                                                                                       \
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,"     \
    "MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,"  \
    "MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,"          \
    "ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,"               \
    "MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,"     \
    "ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"       \
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"         \
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot"

static const struct stand_in stand_ins[] = {
    {"user", "uid"}, {"group", "gid"}, {"states", "state"}, {"account", "accounts"}, {0},
};

struct report {
    const struct strings *flags;
    const struct selection *selection;
    const struct ledger *ledger;
    const struct strings *states;
    struct period period;
    struct gathering gathering;
    int result;
};

static void print_row(const struct report *report, struct strings *row)
{
    if (flags_has(report->flags, "truncate"))
        period_truncate(&report->period, row);
    ledger_print(report->ledger, row);
}

static bool needs_steps(const struct report *report)
{
    const struct format *format = &report->ledger->format;

    for (size_t i = 0; i < format->count; i++)
        if (text_equal(format->columns[i].term.spelling->name, "DerivedExitCode"))
            return true;
    return !flags_has(report->flags, "allocations");
}

/* The worst of the numbered steps'. */
static void add_derived_exit_code(struct strings *job, const struct steps *steps)
{
    int64_t worst_code = 0;
    int64_t worst_signal = 0;

    for (size_t i = 0; i < steps->count; i++) {
        const struct strings *step = &steps->rows[i];
        int64_t signal = items_number(step, "signal", 0);

        if (text_equal(items_text(step, "step", ""), "batch"))
            continue;
        worst_signal = MAX(worst_signal, signal);
        worst_code = MAX(worst_code, signal ? 0 : items_number(step, "exit_code", 0));
    }
    strings_add(job, text_format("derived_exit_code=%" PRId64 ":%" PRId64, worst_code,
                                 worst_code ? 0 : worst_signal));
}

static void print_job(const struct strings *job, void *context)
{
    struct report *report = context;
    AUTO_STRINGS struct strings row = strings_copy(job);
    AUTO_STEPS struct steps steps = {0};

    if (report->result == 0 && needs_steps(report))
        report->result = steps_read(job, &steps);
    if (report->result < 0)
        return;
    items_add(&row, "expand-patterns", items_text(report->flags, "expand-patterns", NULL));
    add_derived_exit_code(&row, &steps);
    print_row(report, &row);
    for (size_t i = 0; i < steps.count && !flags_has(report->flags, "allocations"); i++)
        if (selection_has_step(report->selection, &steps.rows[i]))
            print_row(report, &steps.rows[i]);
}

static void offer_job(const struct strings *job, void *context)
{
    struct report *report = context;

    if (!period_has_job(&report->period, report->states, job))
        return;
    if (flags_has(report->flags, "array"))
        print_job(job, report);
    else
        gathering_add(job, &report->gathering);
}

static int print_report(const struct strings *flags, struct selection *selection,
                        const struct ledger *ledger)
{
    /* The period judges the states, since a job may have been in one that it has left. */
    AUTO_STRINGS struct strings states = TAKE_AND_LEAVE(selection->states, (struct strings){0});
    struct report report = {flags, selection, ledger, &states};

    if (period_read(flags, &report.period) < 0)
        return -1;
    report.gathering = (struct gathering){print_job, &report, selection_names_task(selection)};
    ledger_print_head(ledger);

    int result = selection_each_job(selection, offer_job, &report);

    gathering_flush(&report.gathering);
    return result < 0 ? -1 : report.result;
}

static const char *usual_fields(const struct strings *flags)
{
    const char *chosen = getenv("SACCT_FORMAT");

    if (flags_has(flags, "long"))
        return LONG;
    if (flags_has(flags, "brief"))
        return BRIEF;
    return chosen && *chosen ? chosen : USUAL;
}

static int sacct(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_SELECTION struct selection selection = {.finished_too = true};
    AUTO_LEDGER struct ledger ledger = {.format.style.view = VIEW_SACCT};

    if (inputs_read(FLAGS, stand_ins, words, &flags, &operands) < 0)
        return -1;
    if (operands.count)
        return fail("Unknown arguments: %s", operands.items[0]);
    if (flags_has(&flags, "helpformat"))
        format_print_names(VIEW_SACCT);
    if (flags_has(&flags, "helpstate"))
        states_print();
    if (flags_has(&flags, "helpformat") || flags_has(&flags, "helpstate"))
        return 0;
    if (!flags_has(&flags, "jobs") && !flags_has(&flags, "user") &&
        !flags_has(&flags, "allusers") && geteuid() != 0)
        items_add(&flags, "me", "");
    if (ledger_open(&ledger, &flags, usual_fields(&flags)) < 0 ||
        selection_read(&flags, &selection) < 0)
        return -1;
    return print_report(&flags, &selection, &ledger);
}

const struct slurm_command sacct_command = {"sacct", "", FLAGS, sacct};
