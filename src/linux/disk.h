/* The file system that a folder is on, or would be made on. These may block on one that hangs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct disk {
    int64_t size;        /* what ordinary users could have of it, if it were empty */
    int64_t free;        /* for them */
    int64_t free_inodes; /* -1 if it does not count them */
    bool is_read_only;
    bool is_root; /* the machine's root file system */
};

int disk_look(const char *folder, struct disk *disk);
/* Fails with EROFS or ENOSPC if there is no room to begin anything. */
int disk_check_room(const char *folder, const struct disk *disk);
/* Makes a write that leaves nothing, and so blocks if writes do. With `takes_turns`, whoever comes
 * next waits where a signal can end it. */
int disk_touch(const char *folder, bool takes_turns);
