/* Keeps some of the host's paths in reach inside the private folders. */
#pragma once

#include "record/cell.h"

enum passage {
    PASSAGE_MOUNTED,
    PASSAGE_LINKED, /* to a mount elsewhere, so that the job can delete or replace it */
    PASSAGE_COPIED,
};

/* Sources are all opened before the first mount, which may hide the rest of them. */
struct binding {
    int source;
    char *target;
    bool is_required; /* or else it is left out if it cannot be made */
    enum passage way;
    unsigned parent_mode; /* 0 for the usual */
};

struct bindings {
    struct binding *items;
    size_t count;
};

/* Takes the source and the target. */
void bindings_add(struct bindings *bindings, struct binding binding);
void bindings_free(struct bindings *bindings);

/* Whether a private folder hides the host's `path`. */
bool passage_is_needed(const struct namespaces *namespaces, const char *path);
/* Anybody can make a name in /tmp. A link there could lead root to a place that is closed to
 * the user, so this refuses a path with a link in it. */
int passage_open_without_links(const char *path);

int passages_open(const struct cell *cell, struct bindings *passed);
/* Once the folders are private. */
int passages_make(const struct cell *cell, const struct bindings *passed);
/* Whether `path` is one of them, or inside one. */
bool passages_include(const struct bindings *passed, const char *path);
/* In the cell: what the caller's session has beneath `folder`, which is no result of the job's. The
 * paths are from there. */
struct strings passages_of_session(const struct cell *cell, const char *folder);
