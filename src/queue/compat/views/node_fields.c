/* The node, its partition, and the queue's settings. A row with no `node` is a partition in which
 * sinfo's filters have left no node. */
#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/user.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/node.h"
#include "queue/compat/views/table.h"
#include "queue/model/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

static int64_t in_use(const struct strings *row, const char *key)
{
    AUTO_FREE char *spare = text_format("free_%s", key);
    int64_t all = items_number(row, key, 0);

    return all - MAX(items_number(row, spare, all), 0);
}

static struct value count(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, items_number(row, key, 0));
}

static struct value count_in_use(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, in_use(row, key));
}

static struct value megabytes(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, items_number(row, key, 0) / MIB);
}

static struct value megabytes_in_use(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, in_use(row, key) / MIB);
}

static struct value presence(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, flags_has(row, key));
}

static struct value partition(const struct strings *row, const char *mark_of_default)
{
    const char *name = items_text(row, "partition", PARTITION);

    return value_owning(
        text_format("%s%s", name, text_equal(name, PARTITION) ? mark_of_default : ""));
}

static struct value is_default(const struct strings *row, const char *key)
{
    return value_text(text_equal(items_text(row, key, PARTITION), PARTITION) ? "YES" : "NO");
}

static struct value state(const struct strings *row, const char *form)
{
    if (!flags_has(row, "node"))
        return value_text("n/a");
    if (text_equal(form, "flags"))
        return value_text(node_state(row)->flags);
    return value_text(text_equal(form, "code") ? node_state(row)->code : node_state(row)->name);
}

static struct value complete_state(const struct strings *row, const char *form)
{
    struct value value = state(row, form);

    for (char *at = value.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return value;
}

/* Allocated, idle, other and all. What a drained node does not use is "other". */
static struct value tally(const struct strings *row, int64_t used, int64_t all)
{
    int64_t other = flags_has(row, "drain") ? all - used : 0;

    return value_owning(text_format("%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, used,
                                    all - used - other, other, all));
}

static struct value cpu_tally(const struct strings *row, const char *key)
{
    return tally(row, in_use(row, key), items_number(row, key, 0));
}

static struct value node_tally(const struct strings *row, const char *key)
{
    return tally(row, in_use(row, key) > 0, flags_has(row, "node"));
}

static struct value short_node_tally(const struct strings *row, const char *key)
{
    bool is_used = in_use(row, key) > 0;
    bool is_idle = !is_used && flags_has(row, "node") && !flags_has(row, "drain");

    return value_owning(text_format("%d/%d", is_used, is_idle));
}

/* A daemon that says nothing of them has a socket for each CPU, as Slurm assumes too. */
static struct value sockets(const struct strings *row, const char *key)
{
    return count(row, flags_has(row, key) ? key : "cpus");
}

static struct value shape(const struct strings *row, const char *key)
{
    return value_owning(text_format("%" PRId64 ":%s:%s", sockets(row, key).number,
                                    items_text(row, "cores_per_socket", "1"),
                                    items_text(row, "threads_per_core", "1")));
}

static struct value time_or(const struct strings *row, const char *key, const char *otherwise)
{
    int64_t time = items_number(row, key, 0);

    return time ? value_of(VALUE_SPAN, time) : value_text(otherwise);
}

static struct value time_or_infinite(const struct strings *row, const char *key)
{
    return time_or(row, key, "infinite");
}

static struct value time_or_unlimited(const struct strings *row, const char *key)
{
    return time_or(row, key, "UNLIMITED");
}

static struct value time_or_na(const struct strings *row, const char *key)
{
    return time_or(row, key, "n/a");
}

static struct value time_or_none(const struct strings *row, const char *key)
{
    return time_or(row, key, "NONE");
}

static struct value memory_per_cpu(const struct strings *row, const char *key)
{
    return items_number(row, key, 0) ? megabytes(row, key) : value_text(NULL);
}

static struct value memory_per_node(const struct strings *row, const char *key)
{
    return value_text(items_number(row, key, 0) ? NULL : "UNLIMITED");
}

static struct value gres(const struct strings *row, const char *key)
{
    AUTO_STRINGS struct strings types = items_all(row, "gpu_type");
    AUTO_STRINGS struct strings parts = {0};
    int64_t untyped = items_number(row, key, 0);

    strings_sort(&types);
    for (size_t first = 0, end = 0; first < types.count; first = end) {
        while (end < types.count && text_equal(types.items[end], types.items[first]))
            end++;
        if (!*types.items[first])
            continue;
        strings_add(&parts, text_format("gpu:%s:%zu", types.items[first], end - first));
        untyped -= (int64_t)(end - first);
    }
    if (untyped > 0)
        strings_add(&parts, text_format("gpu:%" PRId64, untyped));
    return value_owning(parts.count ? strings_join(&parts, ",") : NULL);
}

static struct value gres_in_use(const struct strings *row, const char *key)
{
    return value_owning(items_number(row, key, 0) ? text_format("gpu:%" PRId64, in_use(row, key))
                                                  : NULL);
}

static struct value gres_types(const struct strings *row, const char *key)
{
    return value_text(items_number(row, key, 0) ? "gpu" : NULL);
}

static struct value tres(int64_t cpus, int64_t memory, const char *more, int64_t gpus)
{
    AUTO_FREE char *of_gpus = gpus ? text_format(",gres/gpu=%" PRId64, gpus) : text_copy("");

    if (!cpus)
        return value_text("");
    return (struct value){
        VALUE_TRES, memory / MIB * MIB,
        text_format("cpu=%" PRId64 "%s%s%s", cpus, memory ? ",mem=" : "", more, of_gpus)};
}

static struct value configured_tres(const struct strings *row, const char *nodes)
{
    int64_t cpus = items_number(row, "cpus", 0);
    AUTO_FREE char *more = text_format("%s,billing=%" PRId64, nodes, cpus);

    return tres(cpus, items_number(row, "memory", 0), more, items_number(row, "gpus", 0));
}

static struct value allocated_tres(const struct strings *row, const char *more)
{
    return tres(in_use(row, "cpus"), in_use(row, "memory"), more, in_use(row, "gpus"));
}

/* Only the daemon's own user can drain it. */
static struct value drainer(const struct strings *row, const char *form)
{
    AUTO_USER struct user user = {0};

    if (!flags_has(row, "drain") || user_of_uid(items_number(row, "uid", 0), &user) < 0)
        return value_text("Unknown");
    if (text_equal(form, "name"))
        return value_text(user.name);
    return value_owning(text_format("%s(%" PRId64 ")", user.name, user.uid));
}

static struct value in_seconds(const struct strings *row, const char *key)
{
    if (!flags_has(row, key))
        return value_text(NULL);
    return value_owning(text_format("%" PRId64 " sec", items_number(row, key, 0) / SECOND));
}

static struct value most_tasks(const struct strings *row, const char *unused)
{
    (void)row, (void)unused;
    return value_of(VALUE_NUMBER, MOST_TASKS);
}

const struct field node_fields[] = {
    {get_text, "node",
     AS(SINFO("NodeList", 'N', "NODELIST"), SINFO("NodeHost", 'n', "HOSTNAMES"),
        SHOW_NODE("NodeName"), SHOW_PARTITION("Nodes")),
     ""},
    {get_text, "host",
     AS(SINFO("NodeAddr", 'o', "NODE_ADDR"), SHOW_NODE("NodeAddr"), SHOW_NODE("NodeHostName"),
        SHOW_CONFIG("SlurmctldHost[0]")),
     ""},
    {presence, "node", AS(SINFO("Nodes", 'D', "NODES"), SHOW_PARTITION("TotalNodes"))},
    {node_tally, "cpus", AS(SINFO("NodeAIOT", 'F', "NODES(A/I/O/T)"))},
    {short_node_tally, "cpus", AS(SINFO("NodeAI", 'A', "NODES(A/I)"))},
    {get_text, "arch", AS(SHOW_NODE("Arch"))},
    {get_text, "os", AS(SHOW_NODE("OS"))},
    {get_date, "booted", AS(SHOW_NODE("BootTime"), SHOW_CONFIG("BOOT_TIME"))},
    {get_text, "features",
     AS(SINFO("Features", 'f', "AVAIL_FEATURES"), SINFO("features_act", 'b', "ACTIVE_FEATURES"),
        SHOW_NODE("AvailableFeatures"), SHOW_NODE("ActiveFeatures"))},

    {state, "code", AS(SINFO("StateCompact", 't', "STATE"))},
    {state, "name", AS(SINFO("StateLong", 'T', "STATE"))},
    {state, "flags", AS(SHOW_NODE("State"))},
    {complete_state, "flags", AS(SINFO("StateComplete", 0, "STATECOMPLETE"))},
    {get_text, "drain", AS(SINFO("Reason", 'E', "REASON")), "none"},
    {get_text, "drain", AS(SHOW_NODE("Reason"))},
    {drainer, "name", AS(SINFO("User", 'u', "USER"))},
    {drainer, "name and uid", AS(SINFO("UserLong", 'U', "USER"))},
    {get_fixed, "Unknown", AS(SINFO("TimeStamp", 'H', "TIMESTAMP"))},

    {count, "cpus",
     AS(SINFO("CPUs", 'c', "CPUS"), SHOW_NODE("CPUTot"), SHOW_NODE("CPUEfctv"),
        SHOW_PARTITION("TotalCPUs"))},
    {count_in_use, "cpus", AS(SHOW_NODE("CPUAlloc"))},
    {cpu_tally, "cpus", AS(SINFO("CPUsState", 'C', "CPUS(A/I/O/T)"))},
    {get_text, "load", AS(SINFO("CPUsLoad", 'O', "CPU_LOAD"), SHOW_NODE("CPULoad")), "N/A"},
    {sockets, "sockets", AS(SINFO("Sockets", 'X', "SOCKETS"), SHOW_NODE("Sockets"))},
    {get_number, "cores_per_socket", AS(SINFO("Cores", 'Y', "CORES"), SHOW_NODE("CoresPerSocket")),
     "1"},
    {get_number, "threads_per_core",
     AS(SINFO("Threads", 'Z', "THREADS"), SHOW_NODE("ThreadsPerCore")), "1"},
    {shape, "sockets", AS(SINFO("SocketCoreThread", 'z', "S:C:T"))},

    {megabytes, "memory", AS(SINFO("Memory", 'm', "MEMORY"), SHOW_NODE("RealMemory"))},
    {megabytes_in_use, "memory", AS(SINFO("AllocMem", 0, "ALLOCMEM"), SHOW_NODE("AllocMem"))},
    {megabytes, "unused_memory", AS(SINFO("FreeMem", 'e', "FREE_MEM"), SHOW_NODE("FreeMem"))},
    {megabytes, "scratch", AS(SINFO("Disk", 'd', "TMP_DISK"), SHOW_NODE("TmpDisk"))},
    {gres, "gpus", AS(SINFO("Gres", 'G', "GRES"), SHOW_NODE("Gres"))},
    {gres_in_use, "gpus", AS(SINFO("GresUsed", 0, "GRES_USED"), SHOW_NODE("GresUsed"))},
    {configured_tres, "", AS(SHOW_NODE("CfgTRES"))},
    {configured_tres, ",node=1", AS(SHOW_PARTITION("TRES"))},
    {allocated_tres, "", AS(SHOW_NODE("AllocTRES"))},

    {partition, "*", AS(SINFO("Partition", 'P', "PARTITION"))},
    {partition, "",
     AS(SINFO("PartitionName", 'R', "PARTITION"), SHOW_NODE("Partitions"),
        SHOW_PARTITION("PartitionName"))},
    {is_default, "partition", AS(SHOW_PARTITION("Default"))},

    {time_or_infinite, "max_time", AS(SINFO("Time", 'l', "TIMELIMIT"))},
    {time_or_unlimited, "max_time", AS(SHOW_PARTITION("MaxTime"))},
    {time_or_na, "default_time", AS(SINFO("DefaultTime", 'L', "DEFAULTTIME"))},
    {time_or_none, "default_time", AS(SHOW_PARTITION("DefaultTime"))},
    {memory_per_cpu, "memory_per_cpu", AS(SHOW_PARTITION("DefMemPerCPU"))},
    {memory_per_node, "memory_per_cpu", AS(SHOW_PARTITION("DefMemPerNode"))},

    /* The partition is open to all. */
    {get_fixed, "up", AS(SINFO("Available", 'a', "AVAIL"))},
    {get_fixed, "1-infinite", AS(SINFO("Size", 's', "JOB_SIZE"))},
    {get_fixed, "no", AS(SINFO("Root", 'r', "ROOT"))},
    {get_fixed, "NO", AS(SINFO("OverSubscribe", 'h', "OVERSUBSCRIBE"))},
    {get_fixed, "all", AS(SINFO("Groups", 'g', "GROUPS"), SINFO("AllocNodes", 'S', "ALLOCNODES"))},
    {get_fixed, "OFF", AS(SINFO("PreemptMode", 'M', "PREEMPT_MODE"), SHOW_CONFIG("PreemptMode"))},
    {get_fixed, "UNLIMITED",
     AS(SINFO("MaxCPUsPerNode", 'B', "MAX_CPUS_PER_NODE"), SHOW_CONFIG("DefMemPerNode"),
        SHOW_CONFIG("MaxMemPerNode"))},
    {get_fixed, "1",
     AS(SINFO("PriorityTier", 'p', "PRIO_TIER"), SINFO("PriorityJobFactor", 'I', "PRIO_JOB_FACTOR"),
        SINFO("Weight", 'w', "WEIGHT"))},
    {get_fixed, "", AS(SINFO("Reservation", 'i', "RESERVATION"))},
    {get_fixed, NULL, AS(SINFO("Comment", 0, "COMMENT"), SINFO("Extra", 0, "EXTRA"))},

    {get_fixed, SLURM_RELEASE,
     AS(SINFO("Version", 'v', "VERSION"), SHOW_NODE("Version"), SHOW_CONFIG("SLURM_VERSION"))},
    {most_tasks, NULL, AS(SHOW_CONFIG("MaxArraySize"))},
    {in_seconds, "grace", AS(SHOW_CONFIG("KillWait"))},
    {gres_types, "gpus", AS(SHOW_CONFIG("GresTypes"))},
    {get_fixed, "2592000 sec", AS(SHOW_CONFIG("MinJobAge"))},
    {get_fixed, "sched/backfill", AS(SHOW_CONFIG("SchedulerType"))},
    {get_fixed, "select/cons_tres", AS(SHOW_CONFIG("SelectType"))},
    {get_fixed, "CR_CPU_MEMORY", AS(SHOW_CONFIG("SelectTypeParameters"))},
    {get_fixed, "/tmp", AS(SHOW_CONFIG("TmpFS"))},
    {0},
};
