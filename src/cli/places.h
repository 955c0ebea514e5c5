/* Where a user's held scratch may be: among their own cells, in the machine's queue, or on a node
 * of a Slurm cluster. */
#pragma once

#include "config/config.h"

struct held_query {
    const struct config *config;
    const char *id;         /* a cell's id or name, or NULL for all */
    const char *nodes;      /* of the cluster, or NULL */
    bool means_whole_array; /* an array's id stands for all its tasks */
    bool means_only_tasks;  /* and for no job or cell that has that id by itself */
};

/* A holding is items: see cell/holdings.h. */
struct place {
    bool (*applies)(const struct held_query *query);
    /* Adds holdings. Logs what it could not look at, and returns how many such things there were.
     */
    int (*list)(const struct held_query *query, struct strings *items);
    /* Into a folder that exists. */
    int (*fetch)(const struct config *config, const struct strings *holding, const char *folder);
    int (*destroy)(const struct config *config, const struct strings *holding);
};

/* Nearest first, and then NULL. The first is our own cells. */
extern const struct place *const places[];

/* From [NODE:]ID or [NODE:]ARRAY_*. It points into `*words`; free that afterwards. */
struct held_query places_query(const struct config *config, const char *address, char **words);
/* The holdings of the first of `among` that has any. Sets `place` to NULL if none has. Returns as
 * `list` does. */
int places_find(const struct place *const *among, const struct held_query *query,
                const struct place **place, struct strings *items);
