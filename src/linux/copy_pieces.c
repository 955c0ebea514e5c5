/* Copies a large file between two file systems with several requests in flight. Each thread takes
 * the next piece, so that a disk still sees them nearly in order. */
#include "linux/copy_walk.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SMALLEST_FILE = 32 << 20,
    PIECE = 4 << 20,
    BUFFER = 1 << 20,
    MOST_THREADS = 8,
};

struct pieces {
    int from;
    int to;
    off_t size;
    struct copy_state *state;
    _Atomic off_t next;
    _Atomic int failure; /* an errno */
};

/* Only one file of a process has helpers at a time, which bounds the threads and their buffers. */
static pthread_mutex_t helpers_in_use = PTHREAD_MUTEX_INITIALIZER;

bool copy_suits_pieces(int to, const struct stat *source)
{
    struct stat target;

    return source->st_size >= SMALLEST_FILE && fstat(to, &target) == 0 &&
           target.st_dev != source->st_dev;
}

static int copy_piece(struct pieces *pieces, off_t at, char *buffer)
{
    off_t end = MIN(at + PIECE, pieces->size);

    while (at < end && !pieces->failure) {
        if (pieces->state->cancelled) {
            errno = ECANCELED;
            return -1;
        }

        ssize_t moved = pread(pieces->from, buffer, (size_t)MIN(end - at, BUFFER), at);

        /* The source has become shorter. */
        if (moved == 0)
            return 0;
        /* After a short write, the rest is read again. */
        if (moved > 0)
            moved = pwrite(pieces->to, buffer, (size_t)moved, at);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved < 0)
            return -1;
        at += moved;
        pieces->state->bytes += moved;
        pieces->state->steps++;
    }
    return 0;
}

static void take_pieces(void *argument)
{
    struct pieces *pieces = argument;
    AUTO_FREE char *buffer = memory_checked(malloc(BUFFER));

    while (!pieces->failure) {
        off_t at = (pieces->next += PIECE) - PIECE;

        if (at >= pieces->size)
            return;
        if (copy_piece(pieces, at, buffer) < 0)
            pieces->failure = errno;
    }
}

int copy_in_pieces(int from, int to, off_t size, int most_threads, struct copy_state *state)
{
    struct pieces pieces = {from, to, size, state};
    bool has_helpers = pthread_mutex_trylock(&helpers_in_use) == 0;
    int affordable = most_threads ? MIN(most_threads, MOST_THREADS) : MOST_THREADS;
    int threads = has_helpers ? affordable : 1;
    struct pool pool;

    pool_open(&pool, threads);
    for (int helper = 1; helper < threads; helper++)
        pool_offer(&pool, (struct pool_task){take_pieces, &pieces});
    take_pieces(&pieces);
    pool_work_until_idle(&pool);
    pool_close(&pool);
    if (has_helpers)
        pthread_mutex_unlock(&helpers_in_use);
    errno = pieces.failure;
    return pieces.failure ? -1 : 0;
}
