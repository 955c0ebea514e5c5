/* A cell's record file, STATE/NODE/ID, and the two locks on it.
 *
 * The file's name is what makes an id unique. Once the job's processes are gone the record is
 * retired: renamed to ID@GENERATION, which frees the id while the rest is released. */
#pragma once

#include "record/cell.h"

/* Writes the record, under its retired name if the cell is closed, and holds the life lock.
 * Fails with EEXIST if the name is taken. */
int record_create(struct cell *cell);
/* Fails with ENOENT if there is none, and with ENODATA if it is unfinished. */
int record_open(const char *path, struct cell **cell);
/* Removes an unfinished record, unless its writer is alive. Nothing else of that cell exists. */
void record_discard_unfinished(const char *path);

/* record_note(cell, &cell->member, ...) stores the members' present values, in one write. */
#define record_note(cell, ...) record_note_members((cell), (const void *const[]){__VA_ARGS__, NULL})
int record_note_members(struct cell *cell, const void *const *members);
/* Adds an item to one of the cell's lists, which record_refresh then shows. Fails with EFBIG while
 * there is still room for the notes that a teardown needs. */
int record_add(struct cell *cell, const struct strings *list, const char *item);
/* Sets one of the cell's `annotations`, and notes it. */
int record_annotate(struct cell *cell, const char *key, const char *value);
/* Appends a line that a cell can do without, if there is room to spare. */
void record_add_hint(const struct cell *cell, const char *line);
/* Whether some note could not be written. When in doubt: yes. */
bool record_lost_a_note(const struct cell *cell);
/* Reads what others have noted since we last looked. */
int record_refresh(struct cell *cell);

/* For a forked child that must not share its parent's locks. */
int record_reopen(struct cell *cell);
/* Whether the file that we have open has been deleted. */
bool record_is_gone(const struct cell *cell);
/* Whether the cell's state folder has a record of it. When in doubt: yes. */
bool record_exists(const struct cell *cell);
/* Whether a later cell has its id. When in doubt: yes. */
bool record_has_successor(const struct cell *cell);

/* These two need the teardown lock. */
int record_retire(struct cell *cell);
int record_delete(struct cell *cell);

/* Whether another process holds the life lock: a supervisor, or whoever is building the cell. */
bool record_has_owner(const struct cell *cell);
/* The teardown lock. Fails with EAGAIN if another process has it. */
int record_claim(struct cell *cell);
bool record_is_claimed(const struct cell *cell);
/* Lets go of both locks, also for the processes that inherited them. */
void record_unlock(struct cell *cell);
