/* For what a command takes although it is not as its user thinks. */
#pragma once

#include "base/error.h"

/* One line on standard error: "sbatch: warning: ...". */
void print_warning(const char *format, ...) PRINTF_LIKE(1);
