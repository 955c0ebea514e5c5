/* A copy of the last settings that were found good, for a node whose files have turned bad. It is
 * beside a scheduler's note (site.h) if there is one, since no job of that may wait for DataDir,
 * and otherwise in DataDir. */
#pragma once

#include "config/config.h"

struct last_good {
    char *path;         /* NULL if there is nowhere to keep it */
    const char *source; /* the main config file; a copy of another does not count */
    bool exists;
    struct strings assignments;
};

struct last_good last_good_read(const struct config *config, const struct site *site,
                                const char *source);
bool last_good_matches(const struct last_good *last, const struct config *config);
int last_good_replace(const struct last_good *last, const struct config *config);

void last_good_free(struct last_good *last);
#define AUTO_LAST_GOOD __attribute__((cleanup(last_good_free)))
