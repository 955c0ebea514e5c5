#include "linux/loop_device.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <string.h>
#include <sys/ioctl.h>

#define CONTROL "/dev/loop-control"
#define CONFIGURE 0x4C0A /* LOOP_CONFIGURE, from Linux 5.8 */

static int open_control(void)
{
    int fd = open(CONTROL, O_RDWR | O_CLOEXEC);

    return fd < 0 ? fail_errno("there are no loop devices: " CONTROL) : fd;
}

int loop_probe(void)
{
    AUTO_CLOSE int control = open_control();

    return control < 0 ? -1 : 0;
}

/*
 * Direct I/O keeps the data from being cached twice. The loop driver believes an overlay that
 * offers it, and then fails every read if the file system beneath has none.
 */
static uint32_t direct_io_flag(const char *file)
{
    AUTO_CLOSE int fd = open(file, O_RDWR | O_DIRECT | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 ? 0 : LO_FLAGS_DIRECT_IO;
}

static int configure(int device, int file, uint32_t flags)
{
    struct {
        uint32_t fd, block_size;
        struct loop_info64 info;
        uint64_t reserved[8];
    } settings = {(uint32_t)file, 4096, {.lo_flags = LO_FLAGS_AUTOCLEAR | flags}};

    if (ioctl(device, CONFIGURE, &settings) == 0)
        return 0;
    if ((errno != EINVAL && errno != ENOTTY) || ioctl(device, LOOP_SET_FD, file) < 0)
        return -1;
    settings.info.lo_flags = LO_FLAGS_AUTOCLEAR;
    for (int attempt = 0; ioctl(device, LOOP_SET_STATUS64, &settings.info) < 0; attempt++) {
        if (errno != EAGAIN || attempt == 100) {
            int code = errno;
            ioctl(device, LOOP_CLR_FD);
            errno = code;
            return -1;
        }
    }
    return 0;
}

int loop_attach(const char *file)
{
    AUTO_CLOSE int control = open_control();
    AUTO_CLOSE int backing = control < 0 ? -1 : open(file, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (backing < 0)
        return control < 0 ? -1 : fail_errno("cannot open %s", file);
    /* Everybody who asks at the same time is told of the same free device. */
    for (int attempt = 0; attempt < 1000; attempt++) {
        int number = ioctl(control, LOOP_CTL_GET_FREE);
        AUTO_FREE char *path = text_format("/dev/loop%d", number);
        AUTO_CLOSE int device = number < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);

        if (device >= 0 && configure(device, backing, direct_io_flag(file)) == 0)
            return TAKE_FD(device);
        if (errno != EBUSY && errno != ENXIO)
            break;
    }
    return fail_errno("cannot put %s on a loop device", file);
}

static bool is_backed_by(const char *name, const char *part)
{
    AUTO_FREE char *folder = text_format("/sys/block/%s/loop", name);
    AUTO_FREE char *backing = file_read_in(folder, "backing_file");

    return backing && strstr(backing, part);
}

int loop_find(const char *part)
{
    AUTO_STRINGS struct strings names = {0};

    if (folder_list("/sys/block", false, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names) {
        if (!text_after(name, "loop") || !is_backed_by(name, part))
            continue;
        AUTO_FREE char *path = text_format("/dev/%s", name);
        AUTO_CLOSE int device = open(path, O_RDONLY | O_CLOEXEC);

        if (device < 0)
            return fail_with(EBUSY, "%s is still attached", path);
        /* Now that it is open, it cannot become another file's. */
        if (is_backed_by(name, part))
            return TAKE_FD(device);
    }
    return fail_with(ENOENT, "no loop device has %s", part);
}

void loop_detach_when_unused(int device)
{
    ioctl(device, LOOP_CLR_FD);
}
