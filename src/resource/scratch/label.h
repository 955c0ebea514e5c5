/* Scratch describes itself, because it outlives a reboot and the record does not. Its label,
 * BASE/NODE/NAME.cell, is a copy of the record that is made before the folder and removed after
 * it. Scratch whose record is lost is an orphan. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

int label_write(const struct cell *cell);
/* As record_note. */
#define label_note(cell, ...) label_note_members((cell), (const void *const[]){__VA_ARGS__, NULL})
int label_note_members(const struct cell *cell, const void *const *members);
/* For the notes that holding it takes, since the job may fill the disk. */
int label_keep_room(const struct cell *cell);
/* Makes it outlive a power cut. */
int label_sync(const struct cell *cell);
/* When in doubt: yes. */
bool label_exists(const struct cell *cell);
/* Whether the label says that the cell is live, where its record has lost that note. */
bool label_outranks_record(const struct cell *cell);
bool label_exists_for_id(const struct config *config, const char *id);
int label_remove(const struct cell *cell);

/* What a name alone says of a dead cell, or NULL if it is no cell's. */
struct cell *label_imagine(const struct config *config, const char *name);

/* Calls `visit` with each orphan that is proven to be this machine's. The cell has no record file,
 * and is `live` if it is in use and otherwise `stopping`. A base folder that does not answer makes
 * this fail, not hang. */
int label_each_orphan(const struct config *config, void (*visit)(struct cell *cell, void *context),
                      void *context);
