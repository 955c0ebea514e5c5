/* The scratch is a file system in a sparse file, on a loop device. The file lies in the scratch
 * folder, under the mount, and goes with it. */
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/loop_device.h"
#include "resource/scratch/backend.h"
#include "resource/scratch/scratch.h"
#include "resource/scratch/volume.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define IMAGE "volume.img"

static char *image_path(const struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    return path_join(scratch, IMAGE);
}

static int find_device(const struct cell *cell)
{
    AUTO_FREE char *part = text_format("/%s/" IMAGE, cell->name);

    return loop_find(part);
}

static int probe(const struct cell *cell, const char *disk)
{
    if (cell->scratch.base_is_remote)
        return fail("%s is not on a local disk", disk);
    return loop_probe() < 0 ? -1 : volume_probe();
}

static int64_t taken(const struct cell *cell)
{
    AUTO_FREE char *path = image_path(cell);
    struct stat status;

    return stat(path, &status) < 0 ? 0 : status.st_blocks * 512;
}

static int create(struct cell *cell)
{
    AUTO_FREE char *path = image_path(cell);
    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY | O_CREAT | O_EXCL);

    if (fd < 0 || ftruncate(fd, cell->limits.scratch) < 0)
        return fail_errno("cannot make %s", path);
    return volume_format(cell, path, true);
}

static int mount_volume(const struct cell *cell, const char *path)
{
    AUTO_FREE char *image = image_path(cell);
    /* Two devices on one file would be two file systems that overwrite each other. */
    AUTO_CLOSE int device = find_device(cell);

    if (device < 0 && error_code() == ENOENT)
        device = loop_attach(image);
    AUTO_FREE char *name = device < 0 ? NULL : realpath(path_of_fd(device).text, NULL);

    return device < 0 ? -1 : volume_mount(name ? name : path_of_fd(device).text, path);
}

static dev_t device_number(const struct cell *cell)
{
    AUTO_CLOSE int device = find_device(cell);
    struct stat status;

    return device >= 0 && fstat(device, &status) == 0 ? status.st_rdev : 0;
}

/* The file has been deleted, but its space is free only when the device lets go of it. */
static int await_detach(struct cell *cell)
{
    struct retry retry = retry_until(clock_now() + 2 * SECOND);

    do {
        AUTO_CLOSE int device = find_device(cell);

        if (device < 0 && error_code() != EBUSY)
            return error_code() == ENOENT ? 0 : -1;
        if (device >= 0)
            loop_detach_when_unused(device);
    } while (retry_wait(&retry));
    return fail_with(EBUSY, "its volume is still in use");
}

const struct backend image_backend = {
    .name = "image",
    .enforces_size = true,
    .smallest = SMALLEST_VOLUME,
    .probe = probe,
    .supply = SUPPLY_BASE_DISK,
    .room = backend_room_on_base_disk,
    .taken = taken,
    .create = create,
    .remove = await_detach,
    .mount = mount_volume,
    .device = device_number,
};
