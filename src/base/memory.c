#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *memory_checked(void *allocation)
{
    if (!allocation) {
        fputs("jobcell: out of memory\n", stderr);
        abort();
    }
    return allocation;
}

void *memory_zeroed(size_t size)
{
    return memory_checked(calloc(1, size));
}

void *memory_grow(void *array, size_t count, size_t item_size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (array && (count & (count - 1)) != 0)
        return array;
    return memory_checked(reallocarray(array, count ? 2 * count : 1, item_size));
}

void free_pointer(void *address_of_pointer)
{
    int saved = errno;
    void **pointer = address_of_pointer;

    free(*pointer);
    *pointer = NULL;
    errno = saved;
}

void close_fd(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

void close_directory(DIR **directory)
{
    int saved = errno;

    if (*directory)
        closedir(*directory);
    *directory = NULL;
    errno = saved;
}
