/* Copies that belong together, perhaps from several machines, and must not replace each other's
 * files, although each replaces what earlier copies have left.
 *
 * Each file gets an extended attribute that says whose it is. Where the file system has none, one
 * that has changed since the rivals began is taken for a rival's. No lock is needed, so it works on
 * NFS, and a copy that is killed holds up no other.
 *
 * Like openat, these set only errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rivalry {
    int64_t since;       /* clock_calendar: the same for all the rivals, and before any began */
    const char *who;     /* different for each, and the same when it tries again */
    const char *suffix;  /* for a file whose name a rival has */
    bool names_are_ours; /* a clash is unlikely, so a file's time is no sign of one */
};

/* For a new file, before its mode is set. */
int rivalry_mark(const struct rivalry *rivalry, int fd);

/* Renames `temporary` to `name`, or if a rival has that to NAME.SUFFIX. A rival's file with the
 * same contents serves for both. Returns the name, or NULL. `temporary` may be left. */
char *rivalry_publish(const struct rivalry *rivalry, int folder, const char *temporary,
                      const char *name);
/* Whether an entry is a rival's. `temporary` is a name that is free. When in doubt: yes. */
bool rivalry_has(const struct rivalry *rivalry, int folder, const char *temporary,
                 const char *name);

/* Like renameat within one folder, but fails with EEXIST where that would replace something. */
int rename_to_new(int folder, const char *from, const char *to);
