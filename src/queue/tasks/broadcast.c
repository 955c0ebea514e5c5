#include "queue/tasks/broadcast.h"

#include "base/error.h"
#include "base/memory.h"
#include "linux/attendant.h"

#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define RING_SIZE ((size_t)16 << 20)
#define CHUNK ((size_t)64 << 10)

struct broadcast {
    struct attendant attendant;
    struct reader {
        int fd; /* -1 once it has had all, or has gone */
        size_t sent;
    } * readers;
    size_t count;
    struct pollfd *fds; /* one for each of those, and two more */
    char *ring;
    size_t received; /* since the ring was last empty, so that little of it is ever touched */
    bool is_at_end;
};

struct broadcast *broadcast_new(void)
{
    return memory_zeroed(sizeof(struct broadcast));
}

int broadcast_add(struct broadcast *broadcast)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    broadcast->readers = memory_grow(broadcast->readers, broadcast->count, sizeof(struct reader));
    broadcast->readers[broadcast->count++] = (struct reader){ends[1]};
    return ends[0];
}

/* How many bytes may be read in one piece. None if no reader is left. */
static size_t find_room(struct broadcast *broadcast)
{
    size_t least_sent = SIZE_MAX;

    for (size_t i = 0; i < broadcast->count; i++)
        if (broadcast->readers[i].fd >= 0)
            least_sent = MIN(least_sent, broadcast->readers[i].sent);
    if (least_sent == SIZE_MAX || broadcast->is_at_end)
        return 0;
    if (least_sent == broadcast->received) {
        least_sent = broadcast->received = 0;
        for (size_t i = 0; i < broadcast->count; i++)
            broadcast->readers[i].sent = 0;
    }
    return MIN(RING_SIZE - (broadcast->received - least_sent),
               RING_SIZE - broadcast->received % RING_SIZE);
}

static void receive(struct broadcast *broadcast, size_t room)
{
    ssize_t got =
        read(STDIN_FILENO, broadcast->ring + broadcast->received % RING_SIZE, MIN(room, CHUNK));

    broadcast->received += (size_t)MAX(got, 0);
    broadcast->is_at_end = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

static void send_more(const struct broadcast *broadcast, struct reader *reader)
{
    size_t place = reader->sent % RING_SIZE;
    size_t length = MIN(broadcast->received - reader->sent, RING_SIZE - place);
    ssize_t sent = length ? write(reader->fd, broadcast->ring + place, length) : 0;

    reader->sent += (size_t)MAX(sent, 0);
    if ((sent < 0 && errno != EAGAIN) ||
        (broadcast->is_at_end && reader->sent == broadcast->received))
        close_fd(&reader->fd);
}

static void *carry(void *context)
{
    struct broadcast *broadcast = context;
    struct pollfd *fds = broadcast->fds;
    struct pollfd *stop = &fds[broadcast->count];
    struct pollfd *input = stop + 1;

    *stop = (struct pollfd){broadcast->attendant.stop, POLLIN};
    while (!stop->revents) {
        size_t room = find_room(broadcast);

        *input = (struct pollfd){room ? STDIN_FILENO : -1, POLLIN};
        for (size_t i = 0; i < broadcast->count; i++) {
            const struct reader *reader = &broadcast->readers[i];

            fds[i] = (struct pollfd){reader->sent < broadcast->received ? reader->fd : -1, POLLOUT};
        }
        poll(fds, broadcast->count + 2, -1);
        if (input->revents)
            receive(broadcast, room);
        for (size_t i = 0; i < broadcast->count; i++)
            if (broadcast->readers[i].fd >= 0)
                send_more(broadcast, &broadcast->readers[i]);
    }
    return NULL;
}

int broadcast_start(struct broadcast *broadcast)
{
    if (!broadcast->count)
        return 0;
    broadcast->fds = memory_zeroed((broadcast->count + 2) * sizeof(struct pollfd));
    broadcast->ring = memory_checked(malloc(RING_SIZE));
    return attendant_start(&broadcast->attendant, carry, broadcast);
}

void broadcast_finish(struct broadcast *broadcast)
{
    /* Another reader of our input may have taken what poll promised, and left us blocked. */
    attendant_cancel(&broadcast->attendant);
    for (size_t i = 0; i < broadcast->count; i++)
        close_fd(&broadcast->readers[i].fd);
    free(broadcast->readers);
    free(broadcast->ring);
    free(broadcast->fds);
    free(broadcast);
}
