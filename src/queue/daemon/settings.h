/* Keeps the daemon's config up to date. */
#pragma once

#include "config/config.h"

struct daemon;

struct settings {
    struct config *latest; /* ours to free, or NULL while the first is in force */
    char *stamp;           /* of the files, when they were read */
    bool is_due;           /* whether or not they seem to have changed */
};

/* Fails, and leaves the settings as they are, if the files are wrong or move the queue. */
int settings_reload(struct daemon *daemon);
/* The same if one of them has changed, or if it is due. It logs a failure. */
void settings_review(struct daemon *daemon);
void settings_free_latest(struct settings *settings);
