/* What a job or a step has used. As in Slurm, memory is on the lines of steps alone. It is resident
 * memory: a cgroup's peak would count the page cache too. */
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/table.h"

#include <inttypes.h>
#include <sys/param.h>

static struct value bytes(const struct strings *row, const char *key)
{
    return value_of(flags_has(row, key) ? VALUE_BYTES : VALUE_MISSING, items_number(row, key, 0));
}

static struct value cpu_time(const struct strings *row, const char *key)
{
    return value_of(flags_has(row, key) ? VALUE_CPU_TIME : VALUE_MISSING,
                    items_number(row, key, 0) / 1000);
}

static struct value cpu_time_of_task(const struct strings *row, const char *key)
{
    int64_t tasks = MAX(items_number(row, "tasks", 1), 1);

    return value_of(flags_has(row, key) ? VALUE_SPAN : VALUE_MISSING,
                    items_number(row, key, 0) / 1000 / tasks);
}

/* A step is measured as a whole, so only one with a single task has figures for each task. */
static bool has_one_task(const struct strings *row)
{
    return items_number(row, "tasks", 1) == 1;
}

/* Of all its tasks: what they have at present, or once it is over the peak of its only one. */
static struct value total_memory(const struct strings *row)
{
    if (flags_has(row, "resident_now"))
        return bytes(row, "resident_now");
    return has_one_task(row) ? bytes(row, "resident") : value_text(NULL);
}

static struct value average_memory(const struct strings *row, const char *key)
{
    struct value value = total_memory(row);

    value.number /= MAX(items_number(row, key, 1), 1);
    return value;
}

static struct value cpu_time_of_only_task(const struct strings *row, const char *key)
{
    return has_one_task(row) ? cpu_time_of_task(row, key) : value_text(NULL);
}

static struct value only_task(const struct strings *row, const char *key)
{
    return value_text(has_one_task(row) && flags_has(row, key) ? "0" : NULL);
}

static struct value node_if_measured(const struct strings *row, const char *key)
{
    return flags_has(row, key) ? get_text(row, "node") : value_text(NULL);
}

static struct value totals(const struct strings *row, const char *key)
{
    const struct style style = {VIEW_SACCT};
    const struct value time = value_of(VALUE_SPAN, items_number(row, key, 0) / 1000);
    const struct value memory = total_memory(row);
    AUTO_FREE char *time_text = value_write(&time, &style);
    AUTO_FREE char *memory_text = value_write(&memory, &style);

    return value_owning(*memory_text ? text_format("cpu=%s,mem=%s", time_text, memory_text) : NULL);
}

/* clang-format off */
#define BOTH(name, columns) SACCT_STEP(name, columns), SSTAT(name, columns)
/* clang-format on */

const struct field usage_fields[] = {
    {bytes, "resident", AS(BOTH("MaxRSS", 10))},
    {node_if_measured, "resident", AS(BOTH("MaxRSSNode", 10))},
    {only_task, "resident", AS(BOTH("MaxRSSTask", 10))},
    {average_memory, "tasks", AS(BOTH("AveRSS", 10))},

    {cpu_time, "cpu_us", AS(SACCT("TotalCPU", 10)), "00:00:00"},
    {cpu_time, "user_us", AS(SACCT("UserCPU", 10))},
    {cpu_time, "system_us", AS(SACCT("SystemCPU", 10))},
    {cpu_time_of_task, "cpu_us", AS(BOTH("AveCPU", 10))},
    {cpu_time_of_only_task, "cpu_us", AS(BOTH("MinCPU", 10))},
    {node_if_measured, "cpu_us", AS(BOTH("MinCPUNode", 10))},
    {only_task, "cpu_us", AS(BOTH("MinCPUTask", 10))},
    {totals, "cpu_us", AS(BOTH("TRESUsageInTot", 14))},
    {get_text, "derived_exit_code", AS(SACCT_JOB("DerivedExitCode", 15)), "0:0"},

    /* Not measured. They are blank, so that a format which has them still works. */
    {get_fixed, NULL,
     AS(BOTH("MaxVMSize", 10), BOTH("MaxVMSizeNode", 14), BOTH("MaxVMSizeTask", 14),
        BOTH("AveVMSize", 10), BOTH("MaxPages", 8), BOTH("MaxPagesNode", 12),
        BOTH("MaxPagesTask", 14), BOTH("AvePages", 10))},
    {get_fixed, NULL,
     AS(BOTH("MaxDiskRead", 12), BOTH("MaxDiskReadNode", 15), BOTH("MaxDiskReadTask", 15),
        BOTH("MaxDiskWrite", 12), BOTH("MaxDiskWriteNode", 16), BOTH("MaxDiskWriteTask", 16),
        SACCT("AveDiskRead", 14), SACCT("AveDiskWrite", 14), SSTAT("AveDiskRead", 12),
        SSTAT("AveDiskWrite", 12))},
    {get_fixed, NULL,
     AS(BOTH("AveCPUFreq", 10), BOTH("ReqCPUFreq", 10), BOTH("ReqCPUFreqMin", 13),
        BOTH("ReqCPUFreqMax", 13), BOTH("ReqCPUFreqGov", 13), BOTH("ConsumedEnergy", 14),
        BOTH("ConsumedEnergyRaw", 17))},
    {get_fixed, NULL,
     AS(BOTH("TRESUsageInAve", 14), BOTH("TRESUsageInMax", 14), BOTH("TRESUsageInMaxNode", 18),
        BOTH("TRESUsageInMaxTask", 18), BOTH("TRESUsageInMin", 14), BOTH("TRESUsageInMinNode", 18),
        BOTH("TRESUsageInMinTask", 18))},
    {get_fixed, NULL,
     AS(BOTH("TRESUsageOutAve", 15), BOTH("TRESUsageOutMax", 15), BOTH("TRESUsageOutMaxNode", 19),
        BOTH("TRESUsageOutMaxTask", 19), BOTH("TRESUsageOutMin", 15),
        BOTH("TRESUsageOutMinNode", 19), BOTH("TRESUsageOutMinTask", 19),
        BOTH("TRESUsageOutTot", 15))},
    {0},
};
