/* What a command says of a request that it refuses, or takes although it is not as its user thinks.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* One line on standard error: "sbatch: warning: ...". */
void print_warning(const char *format, ...) PRINTF_LIKE(1);
void print_warnings_in(const struct strings *answer);
/* The current error, as Slurm's commands give one: "sbatch: error: ...". */
void print_error(const char *command);
