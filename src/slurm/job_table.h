/* Some of squeue's columns, for some jobs. No text of a user's can add a row or shift a column. */
#pragma once

#include "slurm/controller.h"

struct job_table {
    struct strings fields; /* row by row */
    size_t columns;
};

/* `columns` are names for --Format, with spaces between. This is for the jobs on the controller's
 * node that are not over, */
int job_table_ask_on_node(const struct controller *controller, const char *columns,
                          struct job_table *table);
/* and this for one job in any state, and its tasks or parts if it has any. */
int job_table_ask_for(const struct controller *controller, const char *columns, const char *job,
                      struct job_table *table);
/* NULL after the last. */
char *const *job_table_row(const struct job_table *table, size_t index);
/* The row whose first column is `id`, or NULL and an error. */
char *const *job_table_find(const struct job_table *table, const char *id);
void job_table_free(struct job_table *table);
#define AUTO_JOB_TABLE __attribute__((cleanup(job_table_free)))
