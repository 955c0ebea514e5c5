/* What the back ends with a block device share. */
#pragma once

#include "base/units.h"
#include "record/cell.h"

#define SMALLEST_VOLUME (4 * MIB)

/* Fails if the file system cannot be made here. */
int volume_probe(void);

/* Runs a tool that must not be cut short. It is noted in the record, and the next one waits for
 * it. `output` may be NULL. */
int volume_run_tool(struct cell *cell, const char *const *argv, char **output);
/* Fails with EBUSY if the last one is still at work. */
int volume_await_tool(struct cell *cell);

/* `path` is a device or a file. `is_blank` says that it reads as zeros. */
int volume_format(struct cell *cell, const char *path, bool is_blank);
int volume_mount(const char *device, const char *path);
