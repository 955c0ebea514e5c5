/* Closes devices to a version 2 cgroup, with a BPF program that goes when the cgroup does. */
#pragma once

#include "base/text.h"

/* `nodes` are such as "c 195:1". What the cgroups above forbid stays forbidden. */
int device_filter_deny(const char *cgroup, const struct strings *nodes);
