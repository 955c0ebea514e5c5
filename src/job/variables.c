#include "job/variables.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/units.h"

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
    items_add(variables, "SLURM_CLUSTER_NAME", "jobcell");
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
    add_unless_zero(&variables, "SLURM_MEM_PER_NODE", facts->memory / MIB);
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
    add_node(&variables, facts->node);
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
