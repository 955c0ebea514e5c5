#include "job/variables.h"

#include "base/items.h"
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
