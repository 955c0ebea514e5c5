/* The files that ssh's settings take in with `Include`. */
#pragma once

#include "base/text.h"

/* The patterns on the Include lines of one file, as they are written. */
struct strings ssh_includes_parse(const char *text);

/* The files whose owner ssh would check, and accept only because that is root. `home` may be
 * NULL. */
struct strings ssh_includes_of_root(const char *home);
