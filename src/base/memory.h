/* Allocation, and variables that release themselves at the end of their scope.
 *
 * Allocation never fails: without memory the process aborts, which a cell survives like any
 * other crash. */
#pragma once

#include <dirent.h>
#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

void *memory_checked(void *allocation) __attribute__((returns_nonnull));
void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
/* Returns the array, with room for one item more than `count`. Start from NULL and 0. */
void *memory_grow(void *array, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* These keep errno, and accept what was never opened. */
void free_pointer(void *address_of_pointer);
void close_fd(int *fd);
void close_directory(DIR **directory);

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_fd)))
#define AUTO_CLOSEDIR __attribute__((cleanup(close_directory)))

/* Moves a value out of an automatic variable, so that it outlives the scope. */
#define TAKE_AND_LEAVE(variable, empty)                                                            \
    ({                                                                                             \
        __typeof__(variable) taken = (variable);                                                   \
        (variable) = (empty);                                                                      \
        taken;                                                                                     \
    })
#define TAKE(pointer) TAKE_AND_LEAVE(pointer, NULL)
#define TAKE_FD(fd) TAKE_AND_LEAVE(fd, -1)
