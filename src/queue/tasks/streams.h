/* Where the tasks' input comes from and their output goes: srun's --input, --output, --error,
 * --label and --pty. A task gets the descriptor itself where that does the same as a relay. */
#pragma once

#include "queue/tasks/task.h"

struct streams;

/* Empties the output files. Returns NULL if one cannot be opened. */
struct streams *streams_new(const struct task_maker *maker);
/* Sets the task's `fds` and `takes_terminal`. */
int streams_open_task(struct streams *streams, struct task *task);
/* Once all the tasks are forked. */
int streams_start(struct streams *streams);
/* When they have ended: writes out what is left, and frees. Accepts NULL. */
void streams_finish(struct streams *streams);
