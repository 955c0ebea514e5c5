/* The scratch is in memory, and counts towards --mem. */
#include "resource/scratch/backend.h"

#include "linux/mount.h"

static int mount_volume(const struct cell *cell, const char *path)
{
    return mount_tmpfs(cell->local.name, path, 0700, cell->limits.scratch);
}

const struct backend tmpfs_backend = {
    .name = "tmpfs", .enforces_size = true, .mount = mount_volume};
