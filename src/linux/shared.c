#include "linux/shared.h"

#include "base/error.h"

#include <sys/mman.h>

void *shared_new(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory != MAP_FAILED)
        return memory;
    error_set_errno("cannot get shared memory");
    return NULL;
}

void shared_free(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}
