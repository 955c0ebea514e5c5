/* Messages for people: one line each on standard error, safe on a terminal. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

void log_line(const char *format, ...) PRINTF_LIKE(1);
/* Logs the current error. */
void log_error(void);
/* To syslog alone, for what is no business of whoever reads standard error. */
void log_for_system(const char *format, ...) PRINTF_LIKE(1);
/* Printed only after log_set_verbose. */
void log_trace(const char *format, ...) PRINTF_LIKE(1);

void log_set_verbose(bool verbose);
/* Nobody may be reading standard error from now on, so lines go to syslog as well. */
void log_set_unattended(void);

/* One line on standard output, as safe. */
void print_line(const char *format, ...) PRINTF_LIKE(1);
