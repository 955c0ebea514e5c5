/* The space behind a cell's private folders: BASE/NODE/NAME, with one subfolder for each. */
#pragma once

#include "config/config.h"
#include "linux/errand.h"
#include "record/cell.h"

#define SHM "/dev/shm" /* always a tmpfs of its own, never in the scratch */

/* Makes BASE/NODE if need be. Refuses one that another user could tamper with. */
int scratch_prepare_base(const struct config *config);
/* Sets `backend`, or refuses a cap that the wanted one cannot enforce. `wanted` may be NULL. */
int scratch_choose_backend(struct cell *cell, const char *wanted, const char *preferred);

char *scratch_path(const struct cell *cell);
/* Whether the files can be seen there from the host. */
bool scratch_is_visible(const struct cell *cell);
bool scratch_is_in_memory(const struct cell *cell);
/* In the cell's mount namespace: mounts the back end's volume, and makes the subfolders. */
int scratch_mount(const struct cell *cell);
int scratch_make_subfolders(const struct cell *cell);

/* Works on the scratch in an errand, since its file system may hang. `doing` is for messages. */
int scratch_errand(struct cell *cell, const char *doing,
                   int (*work)(const void *context, progress_count *progress), const void *context,
                   int64_t patience);

/* A lock on the folder itself shows that the cell lives, even if its record is lost. */
int scratch_lock(struct cell *cell);
bool scratch_is_locked(const struct cell *cell);
