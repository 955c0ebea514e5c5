/* srun's --task-prolog and --task-epilog, which run in a task's process. */
#pragma once

/* Obeys what it prints: `export NAME=VALUE`, `unset NAME` and `print TEXT`. NULL is none. */
int task_prolog_run(const char *program);
int task_epilog_run(const char *program);
