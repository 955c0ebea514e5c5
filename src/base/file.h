/* Whole small files, and folder listings. */
#pragma once

#include "base/text.h"

#include <stddef.h>
#include <stdint.h>

/* Reads to the end, and fails with EFBIG past `limit` bytes. `name` is for messages, and
 * `length` may be NULL. */
char *file_read_fd(int fd, const char *name, size_t limit, size_t *length);
/* For the kernel's text files. */
char *file_read(const char *path);
char *file_read_in(const char *folder, const char *name);
/* The number after "KEY " at the start of a line, or with a NULL key the one that starts the
 * file; -1 if there is none. */
int64_t file_read_number(const char *folder, const char *name, const char *key);

/* Like open, for one of our own files: if it is made, its mode is 600 whatever the umask. */
int file_open_private(const char *path, int flags);
int file_write_all(int fd, const void *data, size_t length);
/* Sets room aside for appending to a small file after its disk has filled up. Does nothing on a
 * file system that cannot. */
int file_reserve_room(int fd, int64_t bytes);
/* Writes to a file that exists. */
int file_write_in(const char *folder, const char *name, const char *text);
/* Like open, for a user's output. Folders that are missing on the way are made. */
int file_open_with_folders(const char *path, int flags);

/* Makes or replaces a file that others may read, so that none sees a part of it. */
int file_replace(const char *path, const char *text);

/* Adds the names in a folder to `names`, without . and ..; `only_folders` trusts d_type. */
int folder_list(const char *path, bool only_folders, struct strings *names);
/* False also for what is no folder, or cannot be read. */
bool folder_is_empty(const char *path);
/* Makes a folder with exactly this mode. One that exists is left as it is. */
int folder_make(const char *path, unsigned mode);
/* The same, with any missing parents, which get mode 755. */
int folder_make_all(const char *path, unsigned mode);
