/* Divides a step's CPUs and GPUs among its tasks: srun's --cpu-bind and --gpu-bind. */
#pragma once

#include "linux/cpus.h"
#include "queue/steps/plan.h"

/* Either option's value. */
struct bind_rule {
    enum {
        BIND_NONE,
        BIND_IN_TURN, /* each task gets the next `count` */
        BIND_SINGLE,  /* `count` tasks share each GPU */
        BIND_LISTED,  /* `sets` has one for each task, and is gone through again for more */
    } kind;
    int64_t count;
    cpu_set_t *sets;
    size_t set_count;
    bool is_verbose;
};

/* Each changes only what the text speaks of. Free `sets` even after a failure. */
int binding_parse_cpus(const char *text, struct bind_rule *rule);
int binding_parse_gpus(const char *text, struct bind_rule *rule);

struct binding {
    struct bind_rule cpus;
    struct bind_rule gpus;
    struct topology *topology;
    cpu_set_t taken;
};

int binding_prepare(const struct task_plan *plan, struct binding *binding);
void binding_free(struct binding *binding);

/* For each rank in turn. Returns 1 with its CPUs, or 0 if it has all of the step's. */
int binding_next_cpus(struct binding *binding, int64_t rank, cpu_set_t *cpus);
/* Adds the variables that narrow the step's GPUs to the task's. */
int binding_name_gpus(const struct binding *binding, int64_t rank, struct strings *variables);
