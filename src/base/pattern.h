/* File names with % letters in them, in the grammar of sbatch. `values` are items (items.h) with
 * one letter for each key. A letter that has no value stays as it was typed. */
#pragma once

#include "base/text.h"

/* NULL gives NULL. With no values at all, nothing is a pattern, not even %%. */
char *pattern_fill(const char *pattern, const struct strings *values);
/* Whether the result would change with the value of one of these letters. */
bool pattern_varies_with(const char *pattern, const struct strings *values, const char *letters);
