/* The scratch is in memory, and counts towards --mem. */
#include "base/file.h"
#include "base/units.h"
#include "linux/mount.h"
#include "resource/scratch/backend.h"

static int room(const struct cell *cell, int64_t *bytes)
{
    (void)cell;
    *bytes = file_read_number("/proc", "meminfo", "MemTotal:") * KIB;
    return *bytes < 0 ? fail("cannot see how much memory the node has") : 0;
}

static int mount_volume(const struct cell *cell, const char *path)
{
    return mount_tmpfs(cell->name, path, 0700, cell->limits.scratch);
}

const struct backend tmpfs_backend = {
    .name = "tmpfs",
    .enforces_size = true,
    .supply = SUPPLY_MEMORY,
    .room = room,
    .mount = mount_volume,
};
