#include "job/variables.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/units.h"

#include <sys/param.h>

static void add_unless_zero(struct strings *variables, const char *name, int64_t value)
{
    if (value)
        items_add_number(variables, name, value);
}

static void add_node(struct strings *variables, const char *node)
{
    items_add(variables, "SLURMD_NODENAME", node);
    items_add(variables, "SLURM_JOB_NODELIST", node);
    items_add(variables, "SLURM_NODELIST", node);
    items_add(variables, "SLURM_JOB_NUM_NODES", "1");
    items_add(variables, "SLURM_NNODES", "1");
    items_add(variables, "SLURM_NODEID", "0");
    items_add(variables, "SLURM_PROCID", "0");
    items_add(variables, "SLURM_LOCALID", "0");
    items_add(variables, "SLURM_CLUSTER_NAME", CLUSTER_NAME);
    items_add(variables, "SLURM_GTIDS", "0");
    items_add(variables, "SLURM_TOPOLOGY_ADDR", node);
    items_add(variables, "SLURM_TOPOLOGY_ADDR_PATTERN", "node");
}

static void add_times(struct strings *variables, const struct job_facts *facts)
{
    /* Slurm counts no limit as one of a year. */
    int64_t limit = facts->time_limit ? facts->time_limit : 365 * DAY;

    items_add_number(variables, "SLURM_JOB_START_TIME", facts->started / SECOND);
    items_add_number(variables, "SLURM_JOB_END_TIME", (facts->started + limit) / SECOND);
}

/* Those that depend on how the job asked for its share. */
static void add_by_labels(struct strings *variables, const struct job_facts *facts)
{
    const struct strings *labels = facts->labels ? facts->labels : &(struct strings){0};
    const char *kind = items_text(labels, "kind", NULL);
    int64_t room = facts->cpus / MAX(items_number(labels, "cpus_per_task", 1), 1);
    int64_t memory_per_cpu = items_number(labels, "mem_per_cpu", 0);

    /* srun refuses to have memory in two ways. */
    if (memory_per_cpu)
        items_add_number(variables, "SLURM_MEM_PER_CPU", memory_per_cpu / MIB);
    else if (!items_text(labels, "mem_per_gpu", NULL))
        add_unless_zero(variables, "SLURM_MEM_PER_NODE", facts->memory / MIB);
    if (kind)
        items_add_number(variables, "SLURM_TASKS_PER_NODE", items_number(labels, "tasks", room));
    if (text_equal(kind, "batch")) {
        items_add(variables, "ENVIRONMENT", "BATCH");
        items_add(variables, "HOSTNAME", facts->node);
    }
}

struct strings job_variables(const struct job_facts *facts)
{
    struct strings variables = {0};

    items_add_number(&variables, "SLURM_JOB_ID", facts->id);
    items_add_number(&variables, "SLURM_JOBID", facts->id);
    items_add(&variables, "SLURM_JOB_NAME", facts->name);
    items_add(&variables, "SLURM_JOB_USER", facts->user);
    items_add_number(&variables, "SLURM_JOB_UID", facts->uid);
    items_add(&variables, "SLURM_JOB_PARTITION", facts->partition ? facts->partition : "main");
    items_add(&variables, "SLURM_JOB_ACCOUNT", facts->account);
    items_add_number(&variables, "SLURM_CPUS_ON_NODE", facts->cpus);
    items_add_number(&variables, "SLURM_JOB_CPUS_PER_NODE", facts->cpus);
    items_add(&variables, "SLURM_JOB_GPUS", facts->gpu_numbers);
    add_unless_zero(&variables, "SLURM_GPUS_ON_NODE", facts->gpus);
    add_unless_zero(&variables, "SLURM_RESTART_COUNT", facts->restarts);
    if (facts->array.id) {
        items_add_number(&variables, "SLURM_ARRAY_JOB_ID", facts->array.id);
        items_add_number(&variables, "SLURM_ARRAY_TASK_ID", facts->array.task);
        items_add_number(&variables, "SLURM_ARRAY_TASK_COUNT", facts->array.size);
        items_add_number(&variables, "SLURM_ARRAY_TASK_MIN", facts->array.first_task);
        items_add_number(&variables, "SLURM_ARRAY_TASK_MAX", facts->array.last_task);
    }
    items_add(&variables, "SLURM_OOM_KILL_STEP", "0");
    add_node(&variables, facts->node);
    add_times(&variables, facts);
    add_by_labels(&variables, facts);
    return variables;
}

struct strings job_pattern_values(const struct strings *variables)
{
    const char *id = items_text(variables, "SLURM_JOB_ID", "");
    const struct {
        const char *letter;
        const char *variable;
        const char *otherwise;
    } letters[] = {
        {"A", "SLURM_ARRAY_JOB_ID", id},   {"a", "SLURM_ARRAY_TASK_ID", "4294967294"},
        {"J", "SLURM_JOB_ID", ""},         {"j", "SLURM_JOB_ID", ""},
        {"N", "SLURMD_NODENAME", ""},      {"n", "SLURM_NODEID", "0"},
        {"r", "SLURM_RESTART_COUNT", "0"}, {"S", "SLURM_JOB_SLUID", NULL},
        {"s", "SLURM_STEP_ID", "batch"},   {"t", "SLURM_PROCID", "0"},
        {"u", "SLURM_JOB_USER", ""},       {"x", "SLURM_JOB_NAME", ""},
    };
    struct strings values = {0};

    for (size_t i = 0; i < LENGTH(letters); i++)
        items_add(&values, letters[i].letter,
                  items_text(variables, letters[i].variable, letters[i].otherwise));
    items_add_number(&values, "b", items_number(&values, "a", 0) % 10);
    return values;
}

char *job_file_name(const char *pattern, const struct strings *variables)
{
    AUTO_STRINGS struct strings values = job_pattern_values(variables);

    return pattern_fill(pattern, &values);
}
