/* Reads a folder in batches, each in the order of its inodes. On ext4 that order is far quicker to
 * delete in than the folder's own. All batches of a process together take bounded memory. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>

struct listing {
    const struct dirent64 **entries; /* without . and .. */
    size_t count;
    bool is_last;
    char *bytes;
    size_t size;
};

/* Reads on from where `folder` stands. Sets only errno. */
int listing_read(int folder, struct listing *listing);
void listing_free(struct listing *listing);
