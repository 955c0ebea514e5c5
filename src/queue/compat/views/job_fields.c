/* Which job or step it is, whose, and what has become of it. */
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/machine.h"
#include "queue/client/client.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/owner.h"
#include "queue/compat/views/states.h"
#include "queue/compat/views/table.h"

#include <inttypes.h>
#include <string.h>

static bool is_in(const struct strings *row, const char *states)
{
    return text_has_word(states, " ", items_text(row, "state", ""));
}

/* By job and then by step, or by array and then by task. Slurm has the batch step last. */
static struct value sorted_as_id(const struct strings *row, int64_t id, char *text)
{
    const char *step = items_text(row, "step", NULL);
    int64_t part = text_equal(step, "batch") ? UINT16_MAX : items_number(row, "step", 0);
    struct value value = value_owning(text);

    value.number = (int64_t)((uint64_t)id << 16 | (uint16_t)part);
    if (step)
        text_replace(&value.text, text_format("%s.%s", text, step));
    return value;
}

static struct value label(const struct strings *row, const char *unused)
{
    const char *gathered = items_text(row, "gathered", NULL);

    (void)unused;
    return sorted_as_id(row, items_number(row, "id", 0),
                        gathered ? text_format("%s_[%s]", items_text(row, "array", ""), gathered)
                                 : job_label(row));
}

static struct value raw_label(const struct strings *row, const char *key)
{
    return sorted_as_id(row, items_number(row, key, 0), text_copy(items_text(row, key, "")));
}

static struct value array_or_id(const struct strings *row, const char *key)
{
    return get_number(row, flags_has(row, key) ? key : "id");
}

static struct value tasks(const struct strings *row, const char *key)
{
    return flags_has(row, "gathered") ? get_text(row, "gathered") : get_number(row, key);
}

static struct value unless_zero(const struct strings *row, const char *key)
{
    return items_number(row, key, 0) ? get_number(row, key) : value_text(NULL);
}

static struct value user_and_uid(const struct strings *row, const char *key)
{
    return value_owning(
        text_format("%s(%s)", items_text(row, key, ""), items_text(row, "uid", "")));
}

static struct value group_id(const struct strings *row, const char *unused)
{
    (void)unused;
    return value_of(VALUE_NUMBER, owner_group(row)->gid);
}

static struct value group_name(const struct strings *row, const char *unused)
{
    (void)unused;
    return value_text(owner_group(row)->name);
}

static struct value group_and_gid(const struct strings *row, const char *unused)
{
    const struct owner_group *group = owner_group(row);

    (void)unused;
    return value_owning(text_format("%s(%" PRId64 ")", group->name, group->gid));
}

static struct value short_state(const struct strings *row, const char *key)
{
    return value_text(state_code(items_text(row, key, "")));
}

/* Slurm has OutOfMemory too. PSI/J fails for as long as a job with that reason is listed, which is
 * five minutes there and would be a month here. */
static const char *reason_of(const struct strings *row)
{
    if (is_in(row, "FAILED") && items_number(row, "signal", 0))
        return "JobLaunchFailure";
    if (is_in(row, "FAILED OUT_OF_MEMORY"))
        return "NonZeroExitCode";
    if (is_in(row, "TIMEOUT"))
        return "TimeLimit";
    return is_in(row, "NODE_FAIL") ? "NodeDown" : items_text(row, "reason", "None");
}

static struct value reason(const struct strings *row, const char *unused)
{
    (void)unused;
    return value_text(reason_of(row));
}

static struct value node_once_started(const struct strings *row, const char *key)
{
    return flags_has(row, "started") ? get_text(row, key) : value_text(NULL);
}

static struct value node_list(const struct strings *row, const char *key)
{
    return (struct value){
        VALUE_NODES, .text = text_copy(flags_has(row, "started") ? items_text(row, key, "") : "")};
}

static struct value nodes_or_reason(const struct strings *row, const char *key)
{
    if (is_in(row, "PENDING FAILED TIMEOUT OUT_OF_MEMORY"))
        return value_owning(text_format("(%s)", reason_of(row)));
    return node_list(row, key);
}

static struct value node_if_expected(const struct strings *row, const char *key)
{
    return flags_has(row, "expected_start") ? get_text(row, key) : value_text(NULL);
}

static struct value failed_node(const struct strings *row, const char *key)
{
    return is_in(row, "NODE_FAIL") ? get_text(row, key) : value_text(NULL);
}

static struct value submit_host(const struct strings *row, const char *suffix)
{
    (void)row;
    return value_owning(text_format("%s%s", machine_name(), suffix));
}

static struct value exit_code(const struct strings *row, const char *key)
{
    int64_t signal = items_number(row, "signal", 0);

    return value_owning(
        text_format("%" PRId64 ":%" PRId64, signal ? 0 : items_number(row, key, 0), signal));
}

/* The queue has no priorities: users take turns, each with their oldest job. These are what Slurm
 * gives when it goes by age alone. */
static int64_t priority_of(const struct strings *row)
{
    static const int64_t highest = 0xffff0000;

    if (text_after(items_text(row, "reason", ""), "JobHeld"))
        return 0;
    return highest - items_number(row, "array", items_number(row, "id", 0)) % highest;
}

static struct value priority(const struct strings *row, const char *unused)
{
    (void)unused;
    return value_of(VALUE_NUMBER, priority_of(row));
}

static struct value priority_fraction(const struct strings *row, const char *unused)
{
    (void)unused;
    return (struct value){VALUE_TEXT, priority_of(row),
                          text_format("%.14f", (double)priority_of(row) / UINT32_MAX)};
}

static struct value is_batch(const struct strings *row, const char *unused)
{
    (void)unused;
    return value_of(VALUE_NUMBER, job_is_batch(row));
}

/* Without a file of their own, errors go with the output. */
static const char *stream_of(const struct strings *row, const char *key)
{
    return text_equal(key, "error") && !flags_has(row, key) ? "output" : key;
}

static bool reads_nothing(const struct strings *row, const char *key)
{
    return text_equal(key, "input") && !flags_has(row, key) && flags_has(row, "output");
}

static struct value file(const struct strings *row, const char *key)
{
    if (reads_nothing(row, key))
        return value_text("/dev/null");
    return value_owning(job_file(row, stream_of(row, key)));
}

/* With --expand-patterns, the command adds that item to its rows. */
static struct value pattern(const struct strings *row, const char *key)
{
    const char *name = items_text(row, stream_of(row, key), NULL);

    if (flags_has(row, "expand-patterns") || reads_nothing(row, key))
        return file(row, key);
    if (!name || *name == '/')
        return value_text(name);
    return value_owning(path_join(items_text(row, "work_dir", ""), name));
}

static struct value mail_user(const struct strings *row, const char *key)
{
    return flags_has(row, "mail_type") ? get_text(row, flags_has(row, key) ? key : "user")
                                       : value_text(NULL);
}

const struct field job_fields[] = {
    {label, NULL,
     AS(SQUEUE("JobArrayID", 'i', "JOBID"), STEPS("StepID", 'i', "STEPID"), SACCT("JobID", -12),
        SHOW_STEP("StepId"))},
    {raw_label, "id", AS(SACCT("JobIDRaw", -12), SSTAT("JobID", -12))},
    {get_number, "id",
     AS(SQUEUE("JobID", 'A', "JOBID"), STEPS("JobID", 0, "JOB_ID"), SHOW_JOB("JobId"))},
    {array_or_id, "array",
     AS(SQUEUE("ArrayJobID", 'F', "ARRAY_JOB_ID"), STEPS("ArrayJobID", 0, "ARRAY_JOB_ID"))},
    {get_number, "array", AS(SHOW_JOB("ArrayJobId"))},
    {tasks, "task",
     AS(SQUEUE("ArrayTaskID", 'K', "ARRAY_TASK_ID"), STEPS("ArrayTaskID", 0, "ARRAY_TASK_ID")),
     "N/A"},
    {tasks, "task", AS(SHOW_JOB("ArrayTaskId"))},
    {unless_zero, "throttle", AS(SHOW_JOB("ArrayTaskThrottle"))},
    {get_text, "name",
     AS(SQUEUE("Name", 'j', "NAME"), STEPS("StepName", 'j', "NAME"), SACCT("JobName", 10),
        SHOW_JOB("JobName"), SHOW_STEP("Name"))},
    {is_batch, NULL, AS(SQUEUE("BatchFlag", 0, "BATCH_FLAG"), SHOW_JOB("BatchFlag"))},

    {get_text, "user",
     AS(SQUEUE("UserName", 'u', "USER"), STEPS("UserName", 'u', "USER"), SACCT_JOB("User", 9))},
    {get_number, "uid",
     AS(SQUEUE("UserID", 'U', "UID"), STEPS("UserID", 'U', "UID"), SACCT_JOB("UID", 6),
        SHOW_STEP("UserId"))},
    {user_and_uid, "user", AS(SHOW_JOB("UserId"))},
    {group_name, NULL, AS(SQUEUE("GroupName", 'g', "GROUP"), SACCT_JOB("Group", 9))},
    {group_id, NULL, AS(SQUEUE("GroupID", 'G', "GROUP"), SACCT_JOB("GID", 6))},
    {group_and_gid, NULL, AS(SHOW_JOB("GroupId"))},

    {get_text, "partition",
     AS(SQUEUE("Partition", 'P', "PARTITION"), STEPS("Partition", 'P', "PARTITION"),
        SACCT_JOB("Partition", 10), SHOW_JOB("Partition"), SHOW_STEP("Partition")),
     PARTITION},
    {get_text, "account",
     AS(SQUEUE("Account", 'a', "ACCOUNT"), SACCT("Account", 10), SHOW_JOB("Account")), ACCOUNT},
    {get_text, "qos",
     AS(SQUEUE("QOS", 'q', "QOS"), SACCT_JOB("QOS", 10), SACCT_JOB("QOSREQ", 10), SHOW_JOB("QOS"))},
    {get_text, "wckey",
     AS(SQUEUE("WCKey", 'w', "WCKEY"), SACCT_JOB("WCKey", 10), SHOW_JOB("WCKey"))},
    {get_text, "reservation",
     AS(SQUEUE("Reservation", 'v', "RESERVATION"), SACCT_JOB("Reservation", 20),
        SHOW_JOB("Reservation"))},
    {get_fixed, CLUSTER,
     AS(SQUEUE("Cluster", 0, "CLUSTER"), STEPS("Cluster", 0, "CLUSTER"), SACCT("Cluster", 10),
        SINFO("Cluster", 'V', "CLUSTER"), SHOW_CONFIG("ClusterName"))},

    {get_text, "state",
     AS(SQUEUE("State", 'T', "STATE"), STEPS("StepState", 0, "STATE"), SHOW_JOB("JobState"),
        SHOW_STEP("State"))},
    {short_state, "state", AS(SQUEUE("StateCompact", 't', "ST"))},
    /* Slurm adds "by UID" to CANCELLED, on which Snakemake 7 waits for ever. */
    {get_text, "state", AS(SACCT("State", 10))},
    {reason, NULL,
     AS(SQUEUE("Reason", 'r', "REASON"), SACCT_JOB("Reason", 22), SHOW_JOB("Reason"))},
    {get_text, "dependency", AS(SQUEUE("Dependency", 'E', "DEPENDENCY"), SHOW_JOB("Dependency"))},
    {exit_code, "exit_code",
     AS(SQUEUE("exit_code", 0, "EXIT_CODE"), SACCT("ExitCode", 8), SHOW_JOB("ExitCode"))},
    {get_number, "restarts",
     AS(SQUEUE("RestartCnt", 0, "RESTART_COUNT"), SACCT_JOB("Restarts", 8), SHOW_JOB("Restarts"))},
    {get_number, "requeue", AS(SQUEUE("Requeue", 0, "REQUEUE"), SHOW_JOB("Requeue"))},
    {priority, NULL,
     AS(SQUEUE("PriorityLong", 'Q', "PRIORITY"), SACCT_JOB("Priority", 10), SHOW_JOB("Priority"))},
    {priority_fraction, NULL, AS(SQUEUE("Priority", 'p', "PRIORITY"))},
    {get_number, "nice", AS(SQUEUE("Nice", 'y', "NICE"), SHOW_JOB("Nice")), "0"},

    {node_list, "node",
     AS(SQUEUE("NodeList", 'N', "NODELIST"), STEPS("Nodes", 'N', "NODELIST"), SSTAT("Nodelist", 20),
        SHOW_JOB("NodeList"), SHOW_STEP("NodeList"))},
    {node_once_started, "node", AS(SACCT("NodeList", 15)), "None assigned"},
    {node_once_started, "node", AS(SQUEUE("BatchHost", 'B', "EXEC_HOST")), "n/a"},
    {node_once_started, "node", AS(SHOW_JOB("BatchHost"), SHOW_JOB("Nodes"))},
    {nodes_or_reason, "node", AS(SQUEUE("ReasonList", 'R', "NODELIST(REASON)"))},
    {node_if_expected, "node",
     AS(SQUEUE("SchedNodes", 'Y', "SCHEDNODES"), SHOW_JOB("SchedNodeList"))},
    {failed_node, "node", AS(SACCT_JOB("FailedNode", 8))},
    {submit_host, "", AS(SQUEUE("AllocNodes", 0, "ALLOC_NODES"))},
    {submit_host, ":0", AS(SHOW_JOB("AllocNode:Sid"))},

    /* The daemon gives these only to the job's owner and to root. */
    {get_text, "command", AS(SQUEUE("Command", 'o', "COMMAND"), SHOW_JOB("Command"))},
    {get_text, "submit_line", AS(SACCT("SubmitLine", 20))},
    {get_text, "work_dir",
     AS(SQUEUE("WorkDir", 'Z', "WORK_DIR"), SACCT_JOB("WorkDir", 20), SHOW_JOB("WorkDir"))},
    {get_text, "comment",
     AS(SQUEUE("Comment", 'k', "COMMENT"), SACCT_JOB("Comment", 14), SHOW_JOB("Comment"))},
    {get_text, "note",
     AS(SQUEUE("system_comment", 0, "SYSTEM_COMMENT"), SACCT_JOB("SystemComment", 15),
        SHOW_JOB("SystemComment"))},
    {pattern, "input", AS(SQUEUE("StdIn", 0, "STDIN"), SACCT_JOB("StdIn", 20))},
    {pattern, "output", AS(SQUEUE("StdOut", 0, "STDOUT"), SACCT_JOB("StdOut", 20))},
    {pattern, "error", AS(SQUEUE("StdErr", 0, "STDERR"), SACCT_JOB("StdErr", 20))},
    {file, "input", AS(SHOW_JOB("StdIn"))},
    {file, "output", AS(SHOW_JOB("StdOut"))},
    {file, "error", AS(SHOW_JOB("StdErr"))},
    {mail_user, "mail_user", AS(SHOW_JOB("MailUser"))},
    {get_text, "mail_type", AS(SHOW_JOB("MailType"))},

    /* What the queue does not have, as Slurm shows it for a job that has none. */
    {get_fixed, NULL,
     AS(SQUEUE("admin_comment", 0, "ADMIN_COMMENT"), SQUEUE("MCSLabel", 0, "MCSLABEL"),
        SQUEUE("Container", 0, "CONTAINER"), SQUEUE("ContainerID", 0, "CONTAINERID"),
        SACCT("AdminComment", 15), SACCT("AssocID", 7), SACCT("BlockID", 16),
        SACCT("Container", 19), SACCT("DBIndex", -21), SACCT("Extra", 14), SACCT("Flags", 19),
        SACCT("Layout", 9), SACCT("McsLabel", 12), SACCT("QOSRAW", 6), SACCT("ReservationId", 8),
        SACCT("SLUID", 14), SACCT("WCKeyID", 10))},
    {get_fixed, "N/A",
     AS(SQUEUE("HetJobID", 0, "HET_JOB_ID"), SQUEUE("HetJobIDSet", 0, "HET_JOB_ID_SET"),
        SQUEUE("HetJobOffset", 0, "HET_JOB_OFFSET"))},
    {0},
};
