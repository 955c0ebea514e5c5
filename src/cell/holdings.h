/* The held scratch of a node, as items (base/items.h) that can be sent to a user who cannot read
 * its records. Each holding starts with `name`, and has `id`, `node`, `address`, `uid`, `user`,
 * `reason`, `bytes`, `since`, `path`, `expendable`, `has_later_run` and perhaps `task` and
 * `expires`. */
#pragma once

#include "config/config.h"
#include "linux/user.h"

/* Adds those of one user, or for root of all. `id` may be NULL. Returns as survey_cells does. */
int holdings_list(const struct config *config, int64_t uid, const char *id, struct strings *items);

struct held_total {
    int64_t cells;
    int64_t bytes;
    int64_t expendable_bytes;
};

/* Of all the node's users. */
struct held_total holdings_add_up(const struct config *config);
/* A sentence. */
char *holdings_describe(const struct held_total *total);

/* A job may have closed its files even to their owner, who then could not fetch them. This opens
 * those for reading, with the rights of `owner`, or with NULL ours. The copy reports what is left.
 */
void holdings_make_readable(const struct strings *holding, const struct user *owner);

/* Goes through a list. Start `holding` at zero; it points into `items`. */
bool holdings_next(const struct strings *items, struct strings *holding);
