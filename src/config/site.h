/* What a scheduler's plugin has learned of this machine. It leaves a note of that, so that commands
 * and timers work on the same node name and folders without being told. */
#pragma once

#include "base/text.h"
#include "linux/trust.h"

#include <stdbool.h>

/* What is not known is NULL. */
struct site {
    char *node;
    char *settings; /* a file to read after our own; it need not exist */
    struct trusted trusted;
    char *open_base; /* a base folder that others can write to, so that ours is SHELTER in it */
    char *scheduler_conf;
    char *scheduler_bin_dir;
    char *steps_inside_need; /* what EntireStepInNS and PrivatePIDs lack here */
    char *complaint;         /* why `settings` is out of date; not in the note */
};

#define SHELTER ".jobcell"

/* A path beside the note, for other files that last as long. */
char *site_path(const char *name);
/* The items of such a file; none if it has another version, or cannot be trusted. */
struct strings site_note_read(const char *name, int version);
/* Does nothing if it says so already. */
int site_note_write(const char *name, int version, const struct strings *items);

/* Returns whether there is a note. Only root has one. */
bool site_read(struct site *site);
/* Does nothing if the note says so already. */
int site_write(const struct site *site);

void site_free(struct site *site);
#define AUTO_SITE __attribute__((cleanup(site_free)))
