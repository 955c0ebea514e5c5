/* The environment that a user has just after logging in. */
#pragma once

#include "base/text.h"
#include "linux/user.h"

/* It runs their shell's profile. If that fails it warns, and gives only HOME, PATH and the like.
 * Slurm's commands are on the PATH, as they would be on a cluster. */
struct strings login_environment(const struct user *user);
