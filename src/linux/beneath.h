/* Opens one entry of a folder without following a link or entering a mount. */
#pragma once

/* Like openat, and sets only errno: EXDEV for a mount point, ELOOP or ENOTDIR for a link. */
int open_beneath(int folder, const char *name, int flags);
