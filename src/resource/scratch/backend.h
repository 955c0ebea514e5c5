/* A way of providing scratch space. Each is one file, and one row in choice.c. Every cell has a
 * scratch folder and a label, which scratch.c makes and deletes; a back end adds to that. All its
 * functions are optional. */
#pragma once

#include "config/config.h"
#include "record/cell.h"

#include <sys/types.h>

/* What the caps of several cells are promised out of. */
enum supply {
    SUPPLY_BASE_DISK,
    SUPPLY_MEMORY,
    SUPPLY_VOLUME_GROUP
};

struct backend {
    const char *name;
    bool enforces_size;
    int64_t smallest; /* if it is not zero, the back end needs a size */

    /* Fails, naming what is missing, if it cannot work. `disk` is the base folder or its nearest
     * ancestor that exists. */
    int (*probe)(const struct cell *cell, const char *disk);

    enum supply supply;
    /* How much can still be promised, given what the cells have taken so far. */
    int (*room)(const struct cell *cell, int64_t *bytes);
    int64_t (*taken)(const struct cell *cell);

    /* On the host, once the folder is there, and once it is gone. As a resource's are. */
    int (*create)(struct cell *cell);
    int (*remove)(struct cell *cell);
    /* Mounts a volume on `path`. Until the cell is held it runs in the cell's mount namespace only,
     * since a mount on the host would be copied into every later cell and stay busy. */
    int (*mount)(const struct cell *cell, const char *path);
    /* Before that, for a volume that may have been through a reboot. */
    int (*wake)(struct cell *cell);
    /* The volume's device while it has one, or 0. */
    dev_t (*device)(const struct cell *cell);
    /* In each of the user's steps, while it is still root. */
    int (*confine)(void);
    /* Finds what it made before a reboot, in case the label was lost. */
    int (*each_stray)(const struct config *config, void (*visit)(struct cell *cell, void *context),
                      void *context);
};

extern const struct backend dir_backend, tmpfs_backend, image_backend, quota_backend, lvm_backend;

/* choice.c. NULL, and an error, for a back end of a later release. */
const struct backend *backend_of(const struct scratch *scratch);
/* From best to worst, and then NULL. */
extern const struct backend *const backends[];
/* `room` for a back end that takes from the base folder's disk. */
int backend_room_on_base_disk(const struct cell *cell, int64_t *bytes);
/* Refuses a cap that cannot be honoured beside those already granted. */
int backend_grant(struct cell *cell);
