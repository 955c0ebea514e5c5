/* The file that a batch job's errors go to, as any of its nodes finds it after the job. */
#pragma once

#include "record/cell.h"

/* Asks the controller. Leaves `path` as it is for a job that has no such file. */
int output_file_find(const struct cell *cell, char **path);
/* Appends `text` as the job's user, unless `mark` is near the file's end already. */
int output_file_add(const struct cell *cell, const char *path, const char *text, const char *mark);
