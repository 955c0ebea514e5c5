/* What is known of the node as a whole, for `check` and the metrics: STATE/.bulletin-NODE. It is a
 * list of items (base/items.h) in a file of one page, which can be changed on a full disk. Nothing
 * that is needed to clean up is kept here. */
#pragma once

#include "config/config.h"

#define BULLETIN_FAULT "fault"           /* why the node takes no jobs */
#define BULLETIN_HOOK_FAILS "hook_fails" /* if that is why */
#define BULLETIN_CONFIG_ERRORS "config_errors"
#define BULLETIN_HUNG_STEPS "hung_steps"
#define BULLETIN_LAST_OFF                                                                          \
    "last_off" /* the boot's id and clock_now, when cells were last seen off */
/* Counts since the node started. */
#define BULLETIN_ENDED_STEPS "ended_steps"
#define BULLETIN_REFUSED_FOR_FAULT "refused.fault"
#define BULLETIN_REFUSED_FOR_NOW "refused.busy"
#define BULLETIN_EVICTED "evicted"

/* Empty if there is none. */
struct strings bulletin_read(const struct config *config);
/* Why the node takes no jobs, or NULL. */
char *bulletin_fault(const struct config *config);

/* These do what they can. NULL and 0 remove the key. */
void bulletin_set(const struct config *config, const char *key, const char *value);
void bulletin_set_number(const struct config *config, const char *key, int64_t value);
void bulletin_count(const struct config *config, const char *key);
