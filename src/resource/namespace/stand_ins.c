#include "resource/namespace/stand_ins.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/mount.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static int cover(const char *original, const char *copy)
{
    AUTO_FREE char *text = file_read(original);
    AUTO_CLOSE int fd = text ? file_open_private(copy, O_WRONLY | O_CREAT | O_EXCL) : -1;

    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0)
        return -1;
    return mount_bind(fd, original);
}

/* The copies are on a tmpfs that is mounted over the scratch only while they are made. */
int stand_ins_mount(const struct cell *cell)
{
    const struct strings *originals = &cell->namespaces.stand_ins;

    if (!originals->count)
        return 0;

    AUTO_FREE char *bench = scratch_path(cell);

    if (mount_tmpfs(cell->name, bench, 0700, 0) < 0)
        return -1;
    for (size_t i = 0; i < originals->count; i++) {
        AUTO_FREE char *copy = text_format("%s/%zu", bench, i);

        /* Most jobs never run ssh. */
        if (cover(originals->items[i], copy) < 0)
            log_trace("cell %s: %s", cell->id, error_text());
    }
    if (mount(NULL, bench, NULL, MS_REMOUNT | MS_RDONLY | MS_NOSUID | MS_NODEV, NULL) < 0 ||
        umount2(bench, MNT_DETACH) < 0)
        return fail_errno("cannot put the copies of ssh's settings in place");
    return 0;
}
