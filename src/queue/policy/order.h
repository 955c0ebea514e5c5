/* Whose turn it is.
 *
 * A user's part of a resource is what their jobs have of it now, plus what they have had of late
 * (fair_share.h). The user whose largest part is the smallest goes first. Only resources that are
 * short count, so that having many CPUs is no reason to wait for a GPU. A job's niceness counts
 * against its user, and each hour without a turn for them, so that nobody starves. */
#pragma once

#include "queue/policy/snapshot.h"

/* Whether a job may start as far as the downtime, its user's limits and what is not ours to free
 * go. See limits_admit. */
bool order_is_eligible(struct user_limits *left, const struct snapshot *snapshot,
                       const struct candidate *job);
/* The first such job of a line, or NULL. */
const struct candidate *order_first_of(const struct snapshot *snapshot, const struct line *line);

enum contest {
    /* Jobs that have passed a user's first do not count against it. Otherwise a stream of small
     * ones, which fill the gaps around other users' jobs, would keep a large one waiting. */
    FOR_A_TURN,
    FOR_BACKFILL,
    FOR_THE_REST, /* among the preemptible lines */
};

/* The places of the lines that have such a job, best first. `places` has room for all. Returns how
 * many there are. */
size_t order_lines(const struct snapshot *snapshot, enum contest contest, size_t *places);
/* Sends a user to the back, among equals. */
void order_note_turn(const struct snapshot *snapshot, struct line *line);
/* Keeps each line's `waiting_since` up to date. */
void order_note_waiting(const struct snapshot *snapshot);

/* The two parts of being eligible. First, that no downtime and no limit is in its way. */
bool order_is_allowed(struct user_limits *left, const struct snapshot *snapshot,
                      const struct candidate *job);
/* Or for suspended jobs. To keep the machine free for it would idle it for nobody knows how long.
 */
bool order_waits_for_outsiders(const struct snapshot *snapshot, const struct candidate *job);
