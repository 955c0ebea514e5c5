/* For what a command takes although it is not as its user thinks. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* One line on standard error: "sbatch: warning: ...". */
void print_warning(const char *format, ...) PRINTF_LIKE(1);
void print_warnings_in(const struct strings *answer);
