/* Lists of node names, such as gpu[01-10,15],rack[1-2]n[1-4],login1. */
#pragma once

/* 1 if the list names the node, 0 if not, and -1 if it is malformed. Nothing is expanded, so
 * a range of any size costs the same. */
int hostlist_contains(const char *list, const char *node);
