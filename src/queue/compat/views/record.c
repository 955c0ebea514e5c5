#include "queue/compat/views/record.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A word of a line is the name of a field. With ? after it, it is left out when it has no value.
 * A word with = is printed as it stands: it is something that the queue does not have, as Slurm
 * shows it for a job or a node without. A line that starts with + is only for --details. */
static const char *const job_lines[] = {
    "JobId ArrayJobId? ArrayTaskId? ArrayTaskThrottle? JobName",
    "UserId GroupId MCS_label=N/A",
    "Priority Nice Account QOS WCKey?",
    "JobState Reason Dependency",
    "Requeue Restarts BatchFlag Reboot=0 ExitCode",
    "RunTime TimeLimit TimeMin=N/A",
    "SubmitTime EligibleTime",
    "AccrueTime",
    "StartTime EndTime Deadline=N/A",
    "SuspendTime SecsPreSuspend=0",
    "Partition AllocNode:Sid",
    "ReqNodeList=(null) ExcNodeList=(null)",
    "NodeList SchedNodeList?",
    "BatchHost?",
    "NumNodes=1 NumCPUs NumTasks CPUs/Task ReqB:S:C:T=0:0:*:*",
    "ReqTRES",
    "AllocTRES",
    "Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*",
    "+Nodes? CPU_IDs? Mem GRES",
    "MinCPUsNode MinMemoryNode? MinMemoryCPU? MinTmpDiskNode",
    "Features DelayBoot=00:00:00",
    "Reservation?",
    "OverSubscribe Contiguous=0 Licenses=(null) Network=(null)",
    "Command",
    "WorkDir",
    "SystemComment?",
    "Comment?",
    "StdErr?",
    "StdIn?",
    "StdOut?",
    "MemPerTres?",
    "TresPerNode?",
    "MailUser? MailType?",
    NULL,
};

static const char *const step_lines[] = {
    "StepId UserId StartTime TimeLimit",
    "State Partition NodeList",
    "Nodes=1 CPUs Tasks Name Network=(null)",
    "TRES",
    "ResvPorts=(null)",
    "TresPerNode?",
    NULL,
};

static const char *const node_lines[] = {
    "NodeName Arch CoresPerSocket",
    "CPUAlloc CPUEfctv CPUTot CPULoad",
    "AvailableFeatures",
    "ActiveFeatures",
    "Gres",
    "+GresUsed?",
    "NodeAddr NodeHostName Version",
    "OS",
    "RealMemory AllocMem FreeMem Sockets Boards=1",
    "State ThreadsPerCore TmpDisk Weight=1 Owner=N/A MCS_label=N/A",
    "Partitions",
    "BootTime",
    "CfgTRES",
    "AllocTRES",
    "Reason?",
    NULL,
};

static const char *const partition_lines[] = {
    "PartitionName",
    "AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL",
    "AllocNodes=ALL Default QoS=N/A",
    "DefaultTime DisableRootJobs=NO ExclusiveUser=NO ExclusiveTopo=NO GraceTime=0 Hidden=NO",
    "MaxNodes=UNLIMITED MaxTime MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED "
    "MaxCPUsPerSocket=UNLIMITED",
    "Nodes",
    "PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=NO",
    "OverTimeLimit=NONE PreemptMode=OFF",
    "State=UP TotalCPUs TotalNodes SelectTypeParameters=NONE",
    "JobDefaults=(null)",
    "DefMemPerCPU? DefMemPerNode? MaxMemPerNode=UNLIMITED",
    "TRES",
    NULL,
};

static const char *const *const lines_of[] = {
    [VIEW_SHOW_JOB] = job_lines,
    [VIEW_SHOW_STEP] = step_lines,
    [VIEW_SHOW_NODE] = node_lines,
    [VIEW_SHOW_PARTITION] = partition_lines,
};

struct record_word {
    size_t line;
    char *text;
    struct term term; /* empty for a word that is printed as it stands */
    bool is_optional;
};

static int add_word(struct record_layout *layout, size_t line, const char *text)
{
    struct record_word word = {line, text_copy_part(text, strcspn(text, "?")),
                               .is_optional = strchr(text, '?')};
    int result = strchr(text, '=') ? 0 : field_by_name(layout->view, word.text, &word.term);

    layout->words = memory_grow(layout->words, layout->count, sizeof word);
    layout->words[layout->count++] = word;
    return result;
}

int record_layout_open(struct record_layout *layout, enum view view, bool is_one_line,
                       bool has_details)
{
    *layout = (struct record_layout){view, is_one_line};
    for (size_t i = 0; lines_of[view][i]; i++) {
        const char *line = lines_of[view][i];
        AUTO_STRINGS struct strings words = strings_split(line, "+ ");

        if (*line == '+' && !has_details)
            continue;
        STRINGS_EACH (word, &words)
            if (add_word(layout, i, word) < 0)
                return -1;
    }
    return 0;
}

void record_layout_free(struct record_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        free(layout->words[i].text);
    free_pointer(&layout->words);
}

/* NULL if it is left out. */
static char *write_word(const struct record_word *word, enum view view, const struct strings *row)
{
    if (!word->term.field)
        return text_copy(word->text);

    AUTO_VALUE struct value value = field_value(word->term, row);
    AUTO_FREE char *text = value_write(&value, &(struct style){view});

    if (word->is_optional && value.kind == VALUE_MISSING)
        return NULL;
    return text_format("%s=%s", word->text, text);
}

void record_layout_print(const struct record_layout *layout, const struct strings *row)
{
    size_t line = 0;

    for (size_t i = 0; i < layout->count; i++) {
        const struct record_word *word = &layout->words[i];
        AUTO_FREE char *text = write_word(word, layout->view, row);

        if (!text)
            continue;
        if (i > 0)
            fputs(word->line == line || layout->is_one_line ? " " : "\n   ", stdout);
        fputs(text, stdout);
        line = word->line;
    }
    fputs(layout->is_one_line ? "\n" : "\n\n", stdout);
}
