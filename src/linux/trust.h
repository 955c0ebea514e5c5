/* Whether another user could tamper with a path. Once a path has passed, only root and we can
 * change where it leads, so it is safe to use by name. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Checks every folder and link on the way, and the owner of what is at the end. Fails with ENOENT
 * if the path is sound as far as it exists. */
int trust_path(const char *path);
/* The same, for a folder of our own. */
int trust_folder(const char *path);
/* The same, making what is missing. */
int trust_make_folder(const char *path, unsigned mode);
/* Only the owner of what is at the end. */
int trust_owner(const char *path, const struct stat *status);
/* For a file whose contents we obey. */
int trust_file(const char *path, const struct stat *status);

/* For a program that we run with our own rights. Sets `real` to its path without links. */
int trust_program(const char *path, char **real);

/* Whether a folder's mode is too open for one of our own. */
bool trust_is_open(const struct stat *status);

/* Who is trusted as much as root is. A place that is not needed has root's 0. */
struct trusted {
    uid_t users[2];
    gid_t groups[2];
};
void trust_as_root(struct trusted more);

/* Whether this user made the file. */
bool trust_is_ours(const char *path, const struct stat *status);
