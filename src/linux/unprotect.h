/* Lifts what a file's owner can put in the way of its deletion: a mode without write access,
 * the immutable and append-only flags, and a read-only btrfs snapshot. */
#pragma once

/* For a folder that is open. Failures show when the deletion is tried again. */
void unprotect_folder(int folder);
/* For an entry of it. Follows no link and enters no mount. */
void unprotect_entry(int folder, const char *name);
