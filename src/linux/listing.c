#include "linux/listing.h"

#include "base/memory.h"
#include "base/path.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every batch may have the first size. Beyond that, they share one allowance. */
enum {
    FIRST_SIZE = 16 << 10,
    LARGEST_SIZE = 8 << 20,
    ALLOWANCE = 12 << 20
};

static _Atomic size_t borrowed;

static bool grow(struct listing *listing)
{
    if (listing->size == LARGEST_SIZE)
        return false;
    if (atomic_fetch_add(&borrowed, listing->size) + listing->size > ALLOWANCE) {
        borrowed -= listing->size;
        return false;
    }
    listing->size *= 2;
    listing->bytes = memory_checked(realloc(listing->bytes, listing->size));
    return true;
}

static int compare_inodes(const void *left, const void *right)
{
    const struct dirent64 *a = *(const struct dirent64 *const *)left;
    const struct dirent64 *b = *(const struct dirent64 *const *)right;

    return (a->d_ino > b->d_ino) - (a->d_ino < b->d_ino);
}

int listing_read(int folder, struct listing *listing)
{
    size_t used = 0;

    *listing = (struct listing){.bytes = memory_checked(malloc(FIRST_SIZE)), .size = FIRST_SIZE};
    while (!listing->is_last &&
           (listing->size - used >= sizeof(struct dirent64) || grow(listing))) {
        long got = syscall(SYS_getdents64, folder, listing->bytes + used, listing->size - used);
        if (got < 0)
            return -1;
        used += (size_t)got;
        listing->is_last = got == 0;
    }
    for (size_t at = 0; at < used;) {
        const struct dirent64 *entry = (const void *)(listing->bytes + at);

        at += entry->d_reclen;
        if (path_is_dot(entry->d_name))
            continue;
        listing->entries = memory_grow(listing->entries, listing->count, sizeof(void *));
        listing->entries[listing->count++] = entry;
    }
    if (listing->count > 1)
        qsort(listing->entries, listing->count, sizeof(void *), compare_inodes);
    return 0;
}

void listing_free(struct listing *listing)
{
    if (listing->bytes)
        borrowed -= listing->size - FIRST_SIZE;
    free_pointer(&listing->entries);
    free_pointer(&listing->bytes);
}
