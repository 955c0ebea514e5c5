/* One task of a step: what it is given, and how it becomes the user's program. */
#pragma once

#include "queue/steps/plan.h"
#include "queue/tasks/binding.h"
#include "queue/tasks/multi_prog.h"

#include <sys/resource.h>

/* What all the tasks are made from. */
struct task_maker {
    const struct task_plan *plan;
    struct strings variables;
    struct binding binding;
    struct multi_prog programs;
    struct rlimit files; /* as it was before we raised it for ourselves */
};

struct task {
    int64_t rank;
    struct strings variables; /* beyond the maker's */
    struct strings command;   /* ends with NULL */
    bool is_bound;
    cpu_set_t cpus;
    int fds[3]; /* -1 for the launcher's own */
    bool takes_terminal;
    int inherited; /* or -1 */
};

/* Also enters the step's working directory. */
int task_maker_prepare(struct task_maker *maker);
void task_maker_free(struct task_maker *maker);

/* Fills in the variables, the command and the CPUs, for a task that has its rank. */
int task_describe(struct task_maker *maker, struct task *task);
void task_free(struct task *task);
/* In a forked child. */
_Noreturn void task_become(const struct task_maker *maker, struct task *task);

/* Says the current error as srun would. */
void task_complain(void);
/* Dies of the signal in a status from waitpid, or returns its exit code. */
int task_end_like(int status);
