/* Project quotas, on XFS and ext4. A file system is named by any path on it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct project {
    int64_t bytes;
    int64_t files;
    bool limited;
};

/* Fails, saying why, unless the file system enforces them. */
int project_probe(const char *path);
int project_read(const char *path, uint32_t id, struct project *project);
/* Zero lifts a limit. */
int project_limit(const char *path, uint32_t id, int64_t bytes, int64_t files);
/* Puts an empty folder, and all that is made in it, in the project. */
int project_assign(const char *folder, uint32_t id);

/* The project of a plain file that has been deleted and is open at `link`, in /proc; or 0. */
uint32_t project_of_deleted(const char *link);

/* Keeps this process and all that it starts from leaving a project or exceeding its limit. Call
 * it as root. */
int project_confine(void);
