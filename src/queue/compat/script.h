/* A batch script, from a file to the text that a job runs. */
#pragma once

/* The absolute path of a script: in the working directory, or else on the PATH. */
char *script_find(const char *name);
/* From standard input if `path` is NULL. */
char *script_read(const char *path);
