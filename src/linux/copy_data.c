/* Copies a file's contents by the quickest way that works: reflink, in the kernel, or by hand. */
#include "linux/copy_walk.h"

#include "base/file.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* Small enough that a slow disk still shows progress. */
enum {
    CHUNK = 8 << 20
};
#define TO_THE_END INT64_MAX

/* One process copies between one pair of file systems, so one refusal is enough. */
static _Atomic bool lacks_reflink;
static _Atomic bool lacks_copy_range;
static _Atomic bool writes_only_in_order;

static ssize_t read_and_write(int from, int to, size_t most)
{
    char buffer[256 << 10];
    ssize_t got = read(from, buffer, MIN(most, sizeof buffer));

    return got > 0 && file_write_all(to, buffer, (size_t)got) < 0 ? -1 : got;
}

static ssize_t copy_chunk(int from, int to, size_t most, bool regular)
{
    if (regular && !lacks_copy_range) {
        ssize_t copied = copy_file_range(from, NULL, to, NULL, most, 0);
        if (copied > 0 || (copied < 0 && errno == EINTR))
            return copied;
        /* If the fault is the disk's, the plain calls will say so. */
        lacks_copy_range = copied < 0;
    }
    return read_and_write(from, to, most);
}

/* From where both descriptors stand. */
static int copy_stretch(int from, int to, int64_t length, bool regular, struct copy_state *state)
{
    while (length > 0) {
        if (state->cancelled) {
            errno = ECANCELED;
            return -1;
        }
        ssize_t copied = copy_chunk(from, to, (size_t)MIN(length, CHUNK), regular);
        if (copied < 0 && errno == EINTR)
            continue;
        if (copied <= 0)
            return (int)copied;
        length -= copied;
        state->bytes += copied;
        state->steps++;
    }
    return 0;
}

static int copy_around_holes(int from, int to, off_t size, struct copy_state *state)
{
    for (off_t hole = 0; hole < size;) {
        off_t data = lseek(from, hole, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            break;
        state->bytes += data - hole;
        hole = lseek(from, data, SEEK_HOLE);
        if (data < 0 || hole < 0 || lseek(from, data, SEEK_SET) < 0 ||
            lseek(to, data, SEEK_SET) < 0 || copy_stretch(from, to, hole - data, true, state) < 0)
            return -1;
    }
    return ftruncate(to, size);
}

/* Mounts of object stores refuse to write out of order, each with an error of its own. */
static int note_refusal(int result)
{
    if (result < 0 && (errno == ESPIPE || errno == EINVAL || errno == ENOTSUP || errno == EPERM)) {
        writes_only_in_order = true;
        errno = ESPIPE;
    }
    return result;
}

int copy_data(int from, int to, const struct stat *source, int threads, struct copy_state *state)
{
    /* The kernel's own files give a size of 0 or of one page, whatever they hold. */
    if (!S_ISREG(source->st_mode) || source->st_size == 0 ||
        (source->st_size == getpagesize() && source->st_blocks == 0))
        return copy_stretch(from, to, TO_THE_END, false, state);
    if (!lacks_reflink && ioctl(to, FICLONE, from) == 0) {
        state->bytes += source->st_size;
        return 0;
    }
    lacks_reflink = true;
    if (!writes_only_in_order && source->st_blocks * 512 < source->st_size)
        return note_refusal(copy_around_holes(from, to, source->st_size, state));
    if (!writes_only_in_order && threads != 1 && copy_suits_pieces(to, source))
        return note_refusal(copy_in_pieces(from, to, source->st_size, threads, state));
    return copy_stretch(from, to, source->st_size, true, state);
}
