/* Trees for the deleter, built in the test's folder: "tree" is to go, and "witness" beside it
 * must come through unchanged. No link leads out of the test's folder, so even a deleter that
 * follows them harms nothing else. */
#pragma once

#include "support.h"

/* Makes the witness and an empty tree, after folder_enter. */
void forest_plant(void);
/* Takes the place of folder_leave. */
int forest_leave(void **state);

/* Each of these returns the number of entries that it made in `path`. */
size_t grow_files(const char *path, size_t count);
/* Entries of every kind, with odd names and modes, and links to the witness. */
size_t grow_at_random(const char *path);
/* Folders named "d", one in the other, each with a link to the witness. */
size_t grow_chain(const char *path, size_t depth, unsigned mode);

/* Deletes a name in the test's folder, and checks the witness. `removed` may be NULL. */
int forest_delete(const char *name, uint64_t *removed);
/* Deletes the tree, which must then be gone. Returns the number of entries removed from it. */
uint64_t assert_tree_goes(void);
bool exists(const char *path);
