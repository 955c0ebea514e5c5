/* What a job or a step has asked for, and has been given. */
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/cpus.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/table.h"

#include <inttypes.h>

static struct value allocated_nodes(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, flags_has(row, key));
}

static struct value least_memory(const struct strings *row, const char *key)
{
    return get_megabytes(row, flags_has(row, "mem_per_cpu") ? "mem_per_cpu" : key);
}

static struct value memory_per_node(const struct strings *row, const char *key)
{
    return flags_has(row, "mem_per_cpu") ? value_text(NULL) : get_megabytes(row, key);
}

static struct value memory_per_cpu(const struct strings *row, const char *key)
{
    return flags_has(row, key) ? get_megabytes(row, key) : value_text(NULL);
}

static struct value gres(const struct strings *row, const char *key)
{
    if (flags_has(row, key))
        return value_owning(text_format("gres/%s", items_text(row, key, "")));
    if (items_number(row, "gpus", 0) && flags_has(row, "gpu_type"))
        return value_owning(text_format("gres/gpu:%s:%s", items_text(row, "gpu_type", ""),
                                        items_text(row, "gpus", "")));
    if (items_number(row, "gpus", 0))
        return value_owning(text_format("gres/gpu:%s", items_text(row, "gpus", "")));
    return value_text(NULL);
}

static struct value memory_per_gpu(const struct strings *row, const char *key)
{
    if (!flags_has(row, key))
        return value_text(NULL);
    return value_owning(text_format("gres/gpu:%" PRId64, items_number(row, key, 0) / MIB));
}

static struct value sharing(const struct strings *row, const char *key)
{
    return value_text(flags_has(row, key) ? "NO" : "OK");
}

/* `order` has the names, which sacct sorts and the others do not. */
static struct value tres(const struct strings *row, const char *order)
{
    const struct {
        const char *name;
        int64_t amount;
    } amounts[] = {
        {"cpu", items_number(row, "cpus", 0)},
        {"billing", flags_has(row, "step") ? 0 : items_number(row, "cpus", 0)},
        {"gres/gpu", items_number(row, "gpus", 0)},
        {"node", 1},
    };
    int64_t memory = items_number(row, "memory", 0);
    AUTO_STRINGS struct strings names = strings_split(order, " ");
    AUTO_STRINGS struct strings parts = {0};

    STRINGS_EACH (name, &names) {
        if (text_equal(name, "mem") && memory)
            items_add(&parts, name, "");
        for (size_t i = 0; i < LENGTH(amounts); i++)
            if (text_equal(name, amounts[i].name) && amounts[i].amount)
                items_add_number(&parts, name, amounts[i].amount);
    }
    return (struct value){VALUE_TRES, memory, strings_join(&parts, ",")};
}

static struct value allocated_tres(const struct strings *row, const char *order)
{
    return flags_has(row, "started") ? tres(row, order) : value_text(NULL);
}

static struct value cores(const struct strings *row, const char *key)
{
    cpu_set_t set = cpus_parse(items_text(row, key, ""));

    return value_owning(CPU_COUNT(&set) ? cpus_format(&set) : NULL);
}

static struct value whole_megabytes(const struct strings *row, const char *key)
{
    return value_of(VALUE_NUMBER, items_number(row, key, 0) / MIB);
}

static struct value granted_gpus(const struct strings *row, const char *key)
{
    if (!flags_has(row, key))
        return value_text("");
    return value_owning(
        text_format("gpu:%s(IDX:%s)", items_text(row, "gpus", ""), items_text(row, key, "")));
}

#define USUAL_ORDER "cpu mem node billing gres/gpu"
#define SORTED "billing cpu gres/gpu mem node"

const struct field request_fields[] = {
    {get_number, "cpus",
     AS(SQUEUE("NumCPUs", 'C', "CPUS"), SQUEUE("MaxCPUs", 0, "MAX_CPUS"),
        STEPS("NumCPUs", 0, "NUM_CPUS"), SACCT("AllocCPUS", 10), SACCT("NCPUS", 10),
        SACCT("ReqCPUS", 8), SHOW_JOB("NumCPUs"), SHOW_STEP("CPUs"))},
    {get_number, "tasks",
     AS(SQUEUE("NumTasks", 0, "TASKS"), STEPS("NumTasks", 'A', "TASKS"), SACCT_STEP("NTasks", 8),
        SSTAT("NTasks", 8), SHOW_JOB("NumTasks"), SHOW_STEP("Tasks")),
     "1"},
    {get_number, "cpus_per_task",
     AS(SQUEUE("CPUsPerTask", 0, "CPUS_PER_TASK"), SQUEUE("cpus-per-task", 0, "CPUS_PER_TASK"),
        SQUEUE("MinCPUs", 'c', "MIN_CPUS"), SHOW_JOB("CPUs/Task"), SHOW_JOB("MinCPUsNode")),
     "1"},
    {cores, "cores", AS(SHOW_JOB("CPU_IDs"))},
    {sharing, "exclusive",
     AS(SQUEUE("OverSubscribe", 'h', "OVER_SUBSCRIBE"), SHOW_JOB("OverSubscribe"))},

    {least_memory, "memory", AS(SQUEUE("MinMemory", 'm', "MIN_MEMORY"))},
    {get_megabytes, "memory", AS(SACCT_JOB("ReqMem", 10))},
    {memory_per_node, "memory", AS(SHOW_JOB("MinMemoryNode"))},
    {memory_per_cpu, "mem_per_cpu", AS(SHOW_JOB("MinMemoryCPU"))},
    {whole_megabytes, "memory", AS(SHOW_JOB("Mem"))},
    {get_megabytes, "scratch",
     AS(SQUEUE("MinTmpDisk", 'd', "MIN_TMP_DISK"), SHOW_JOB("MinTmpDiskNode"))},

    {gres, "gres",
     AS(SQUEUE("tres-per-node", 'b', "TRES_PER_NODE"), SQUEUE("Gres", 0, "TRES_PER_NODE"),
        STEPS("tres-per-node", 'b', "TRES_PER_NODE"), STEPS("tres-per-step", 0, "TRES_PER_STEP")),
     "N/A"},
    {gres, "gres", AS(SHOW_JOB("TresPerNode"), SHOW_STEP("TresPerNode"))},
    {memory_per_gpu, "mem_per_gpu", AS(SQUEUE("mem-per-tres", 0, "MEM_PER_TRES")), "N/A"},
    {memory_per_gpu, "mem_per_gpu", AS(SHOW_JOB("MemPerTres"))},
    {granted_gpus, "devices", AS(SHOW_JOB("GRES"))},
    {tres, USUAL_ORDER,
     AS(SQUEUE("tres-alloc", 0, "TRES_ALLOC"), SQUEUE("Tres", 0, "TRES_ALLOC"), SHOW_JOB("ReqTRES"),
        SHOW_STEP("TRES"))},
    {allocated_tres, USUAL_ORDER, AS(SHOW_JOB("AllocTRES"))},
    {tres, SORTED, AS(SACCT_JOB("ReqTRES", 10))},
    {allocated_tres, SORTED, AS(SACCT("AllocTRES", 10))},
    {get_text, "features",
     AS(SQUEUE("Feature", 'f', "FEATURES"), SACCT_JOB("Constraints", 19), SHOW_JOB("Features"))},

    {allocated_nodes, "started", AS(SACCT("AllocNodes", 10))},
    {get_fixed, "1",
     AS(SQUEUE("NumNodes", 'D', "NODES"), SQUEUE("MaxNodes", 0, "MAX_NODES"), SACCT("NNodes", 8),
        SACCT("ReqNodes", 8))},

    /* What the queue does not keep, as Slurm shows it for a job that has not asked for it. */
    {get_fixed, NULL,
     AS(SQUEUE("Licenses", 'W', "LICENSES"), SQUEUE("Network", 0, "NETWORK"),
        SQUEUE("Prefer", 0, "PREFER"), SQUEUE("BurstBuffer", 0, "BURST_BUFFER"),
        SACCT("Licenses", 10))},
    {get_fixed, "", AS(SQUEUE("ReqNodes", 'n', "REQ_NODES"), SQUEUE("ExcNodes", 'x', "EXC_NODES"))},
    {get_fixed, "0", AS(SQUEUE("Contiguous", 'O', "CONTIGUOUS"), SQUEUE("Reboot", 0, "REBOOT"))},
    {get_fixed, "*",
     AS(SQUEUE("Sockets", 'H', "SOCKETS_PER_NODE"), SQUEUE("Cores", 'I', "CORES_PER_SOCKET"),
        SQUEUE("Threads", 'J', "THREADS_PER_CORE"))},
    {get_fixed, "*:*:*", AS(SQUEUE("SCT", 'z', "S:C:T"))},
    {get_fixed, "N/A",
     AS(SQUEUE("CoreSpec", 'X', "CORE_SPEC"), SQUEUE("NTPerCore", 0, "NTASKS_PER_CORE"),
        SQUEUE("NTPerNode", 0, "NTASKS_PER_NODE"), SQUEUE("NTPerSocket", 0, "NTASKS_PER_SOCKET"),
        SQUEUE("cpus-per-tres", 0, "CPUS_PER_TRES"), SQUEUE("tres-bind", 0, "TRES_BIND"),
        SQUEUE("tres-freq", 0, "TRES_FREQ"), SQUEUE("tres-per-job", 0, "TRES_PER_JOB"),
        SQUEUE("tres-per-socket", 0, "TRES_PER_SOCKET"),
        SQUEUE("tres-per-task", 0, "TRES_PER_TASK"))},
    {0},
};
