/* A cell that goes into a systemd scope leaves its caller's cgroup. So that it escapes no limit,
 * each limited cgroup that it leaves is mirrored above it: a cgroup with the same limits, which all
 * that caller's cells in the scope share. Version 2 only. */
#pragma once

#include <stdbool.h>

bool mirror_has_limits(const char *cgroup);
/* Changes `parent` to the innermost mirror beneath it, if any is needed. */
int mirror_limits(const char *caller, char **parent);
/* Removes the mirrors beneath `top` that have no cell. */
void mirror_prune(const char *top);
