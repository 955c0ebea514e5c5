/* Using a base folder that other users can write to, such as a /scratch of mode 1777. All of ours
 * then goes in one folder there, the shelter (config/site.h), which they can neither make first nor
 * move. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A server that does not answer in time is for whoever builds a cell to report. */
bool base_needs_shelter(const char *base, int64_t patience);
/* Makes the base too if it is missing. */
int base_make_shelter(const char *base);
