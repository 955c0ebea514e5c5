/* Which state folder a scheduler's jobs use on a node: `.state-NODE`, beside the site's note. They
 * could not find their cells under a new StateDir, and nor could a sweep, so that has to wait. And
 * a plugin, which reads no settings, finds the records by it. */
#pragma once

#include <stdbool.h>

/* NULL if there is no note that can be trusted. */
char *state_note_read(const char *node);
/* Whether the noted folder has a record, or is reserved for one. */
bool state_note_is_in_use(const char *node, const char *folder);
/* Does nothing if the note says so already. */
int state_note_write(const char *node, const char *folder);
/* For whoever is about to write a record. It lasts until the descriptor is closed. */
int state_note_reserve(const char *node);
