/* The space behind a cell's private folders: BASE/NODE/NAME, with one subfolder for each. */
#pragma once

#include "config/config.h"
#include "linux/errand.h"
#include "resource/resource.h"

#include <sys/types.h>

extern const struct resource scratch_resource;

#define SHM "/dev/shm" /* always a tmpfs of its own, never in the scratch */

/* Fails if the base folder is on a server that does not answer. Sets `base_is_remote`. */
int scratch_reach_base(struct cell *cell);
/* Refuses a disk that BaseIsMount or MinFree rule out, and with `needs_room` one that is full. */
int scratch_check_disk(const struct config *config, bool needs_room);
/* Makes BASE/NODE if need be. Refuses one that another user could tamper with. */
int scratch_prepare_base(const struct config *config);
/* choice.c: sets `backend`, or says why the wanted one will not do. `wanted` may be NULL. */
int scratch_choose_backend(struct cell *cell, const char *wanted, const struct config *config);

/* The most that the caps of cells with this one's back end can add up to. */
int scratch_capacity(const struct cell *cell, int64_t *bytes);
/* Whether other cells may be taking space that this one could have later. */
bool scratch_has_neighbours(const struct cell *cell);
/* Logs it if the scratch is in memory for want of a better back end. */
void scratch_tell_if_in_memory(const struct cell *cell);

char *scratch_path(const struct cell *cell);
/* Whether the files can be seen there from the host. */
bool scratch_is_visible(const struct cell *cell);
bool scratch_is_in_memory(const struct scratch *scratch);
/* The device of its volume, or 0. */
dev_t scratch_device(const struct cell *cell);

/* In the cell's mount namespace: mounts the back end's volume, and makes the subfolders. */
int scratch_mount(const struct cell *cell);
int scratch_make_subfolders(const struct cell *cell);
/* In a step that is still root: keeps it from getting round the cap. */
int scratch_confine(const struct scratch *scratch);

/* Works on the scratch in an errand, since its file system may hang. Its `what` is only the verb.
 */
int scratch_errand(struct cell *cell, struct errand errand);
/* Whether this process may do without one. */
bool scratch_is_safe_to_touch(const struct scratch *scratch);

/* A lock on the folder itself shows that the cell lives, even if its record is lost. */
int scratch_lock(struct cell *cell);
bool scratch_is_locked(const struct cell *cell);

/* Calls `visit` with each volume of an earlier boot that has neither a record nor a label. */
int scratch_each_stray(const struct config *config, void (*visit)(struct cell *cell, void *context),
                       void *context);
