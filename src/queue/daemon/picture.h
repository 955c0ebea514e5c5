/* Makes the policy's snapshot of the queue as it is. */
#pragma once

#include "queue/daemon/daemon.h"
#include "queue/policy/snapshot.h"

/* Without the jobs that wait, but for the reserved one. */
struct snapshot picture_of_runs(const struct daemon *daemon);
/* What the runs and the outsiders have, once more. */
void picture_renew_holders(const struct daemon *daemon, struct snapshot *snapshot);
void picture_add_lines(const struct daemon *daemon, struct snapshot *snapshot);
struct candidate picture_of_job(const struct daemon *daemon, const struct job *job);
/* The part of the machine that a user has had of late: see fair_share_parts. */
void picture_past_use(const struct daemon *daemon, int64_t uid, double parts[SUPPLY_KINDS]);
