/* The primary group that a job runs with: the one that its submitter had, as after `sg GROUP`. */
#pragma once

#include "job/spec.h"

/* The server ends each request with this item, so that none of the client's can stand for it. */
#define PEER_GID_KEY "peer_gid"

/* Makes `spec->group` a gid that the job's user may have, or NULL for their account's. `uid` and
 * `gid` are the submitter's, as the kernel has them. */
int job_group_settle(int64_t uid, int64_t gid, const struct user *user, struct spec *spec);
