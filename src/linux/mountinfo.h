/* Reads the lines of /proc/PID/mountinfo. */
#pragma once

#include <stdbool.h>

/* The strings point into the text being read. */
struct mount_entry {
    char *root; /* the folder of the file system that is mounted */
    char *point;
    char *type;
    char *source;
    char *options; /* the file system's own */
};

/* Takes the next entry from `*cursor`, cutting up the text in place. */
bool mountinfo_next(char **cursor, struct mount_entry *entry);
