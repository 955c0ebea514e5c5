/* The limits on what one user's jobs may have at once. */
#pragma once

#include "config/config.h"
#include "queue/policy/snapshot.h"

struct user_limits limits_of_config(const struct config *config);
/* Of one job. Returns the first thing of which it asks for more than they allow, or -1. */
int limits_exceeded_by(const struct user_limits *limits, struct amounts share);

/* What is left of them for a user. */
struct user_limits limits_left(const struct snapshot *snapshot, int64_t uid);
void limits_take(struct user_limits *left, struct amounts share);
/* Whether a job is within what is left. Ask for a user's jobs in their order: one that is not keeps
 * the later ones from what it lacks, or a stream of small jobs could hold it up for ever. */
bool limits_admit(struct user_limits *left, const struct snapshot *snapshot,
                  const struct candidate *job);
