/* Paths as text: nothing here looks at the files that they name. */
#pragma once

#include <stdbool.h>

char *path_join(const char *folder, const char *name);
/* Joined to the working directory if it is relative. NULL if that is lost. */
char *path_absolute(const char *path);
/* "/a/b" gives "/a", "/a" gives "/", and "a" gives ".". */
char *path_parent(const char *path);
const char *path_name(const char *path);
/* Without repeated slashes, "." parts and a final slash. */
char *path_tidy(const char *path);

/* For tidy paths: "" if `path` is `folder`, the rest without its first slash if it is inside,
 * and NULL if it is elsewhere. */
const char *path_within(const char *path, const char *folder);
/* Whether a name is . or .. */
bool path_is_dot(const char *name);

/* The name under /proc by which a call that wants a path can use a descriptor. */
struct fd_path {
    char text[32];
};
struct fd_path path_of_fd(int fd);
