/* The steps of each job's last run, as the log of its book had them (steps/book.h). They are
 * forgotten with the job. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void step_logs_replace(int64_t job, const char *bytes, size_t length);
/* Returns how many bytes there were. */
size_t step_logs_read(int64_t job, int64_t offset, char *bytes, size_t most);
