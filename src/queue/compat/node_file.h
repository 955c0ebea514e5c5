/* A file with the names of nodes, between blanks or on lines of their own. */
#pragma once

/* Returns the names with commas between them, or NULL. */
char *node_file_read(const char *path);
