/* Resource limits, on their way from one process to another: items (base/items.h) such as
 * STACK=8388608, in which -1 is no limit. They are the soft ones only. */
#pragma once

#include "base/text.h"

/* Adds ours. `names` is ALL, NONE, or a list such as STACK,RLIMIT_CORE. */
int rlimits_capture(const char *names, struct strings *limits);
/* Takes them on, each as far as our hard limit allows. No hard limit changes, so the items may be
 * anybody's word. Fails, once it has done the rest, if one had to be cut down. */
int rlimits_adopt(const struct strings *limits);
