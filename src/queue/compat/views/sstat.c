/* sstat: what the steps that run have used so far. */
#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/ledger.h"
#include "queue/compat/views/steps.h"

#include <string.h>

#define FLAGS "jobs,j= allsteps,a " LEDGER_FLAGS "verbose,v"

#define USUAL                                                                                      \
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,"   \
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,"      \
    "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,"             \
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,"  \
    "AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"            \
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutAve,"         \
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,"                     \
    "TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot"

struct probe {
    const struct ledger *ledger;
    bool wants_one; /* the first numbered step, which is what a job's id alone stands for */
    size_t seen;
    size_t printed;
};

static void print_step(const struct strings *step, void *context)
{
    struct probe *probe = context;

    probe->seen++;
    if (probe->wants_one && (probe->printed || text_equal(items_text(step, "step", ""), "batch")))
        return;
    ledger_print(probe->ledger, step);
    probe->printed++;
}

/* As in Slurm, a job that does not run is mentioned, and is no failure. */
static int print_steps_of(const char *name, const struct ledger *ledger, bool all_steps)
{
    AUTO_SELECTION struct selection selection = {0};
    struct probe probe = {ledger, !all_steps && !strchr(name, '.')};

    if (selection_name(name, &selection) < 0 ||
        steps_each_running(&selection, print_step, &probe) < 0)
        return -1;
    if (!probe.seen) {
        AUTO_FREE char *safe = text_printable(name);

        fprintf(stderr, "sstat: error: no steps running for job %s\n", safe);
    }
    return 0;
}

static int sstat(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_SELECTION struct selection all_named = {0};
    AUTO_LEDGER struct ledger ledger = {.format.style.view = VIEW_SSTAT};

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0)
        return -1;
    if (flags_has(&flags, "helpformat")) {
        format_print_names(VIEW_SSTAT);
        return 0;
    }
    STRINGS_EACH (operand, &operands)
        items_add(&flags, "jobs", operand);
    if (ledger_open(&ledger, &flags, USUAL) < 0 || selection_read(&flags, &all_named) < 0)
        return -1;
    if (!all_named.steps.count)
        return fail("say which jobs, with --jobs");
    ledger_print_head(&ledger);
    STRINGS_EACH (name, &all_named.steps)
        if (print_steps_of(name, &ledger, flags_has(&flags, "allsteps")) < 0)
            return -1;
    return 0;
}

const struct slurm_command sstat_command = {"sstat", "[ID[.STEP],...]", FLAGS, sstat};
