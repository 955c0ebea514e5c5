#include "queue/tasks/funnel.h"

#include "base/memory.h"
#include "base/text.h"
#include "linux/attendant.h"
#include "linux/fds.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LONGEST_LINE ((size_t)64 << 10)

struct source {
    int fd;
    int destination;
    char *label;
    bool in_lines;
    char *pending; /* the start of a line */
    size_t length;
    bool is_mid_line; /* its label is out already */
};

struct funnel {
    struct attendant attendant;
    struct source *sources;
    size_t count;
};

struct funnel *funnel_new(void)
{
    return memory_zeroed(sizeof(struct funnel));
}

int funnel_add(struct funnel *funnel, int destination, const char *label, bool in_lines)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    funnel->sources = memory_grow(funnel->sources, funnel->count, sizeof(struct source));
    funnel->sources[funnel->count++] =
        (struct source){ends[0], destination, text_copy_or_null(label), in_lines};
    return ends[1];
}

static int write_labelled(struct source *source, const char *bytes, size_t length)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = memory_checked(open_memstream(&text, &size));

    for (const char *end = bytes + length; bytes < end;) {
        const char *line_end = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = line_end ? line_end + 1 : end;

        fputs(source->is_mid_line ? "" : source->label, out);
        fwrite(bytes, 1, (size_t)(next - bytes), out);
        source->is_mid_line = !line_end;
        bytes = next;
    }
    fclose(out);
    return fds_write_waiting(source->destination, text, size);
}

/* If nobody reads any more, the task gets its SIGPIPE. */
static void send_on(struct source *source, size_t length)
{
    if ((source->label ? write_labelled(source, source->pending, length)
                       : fds_write_waiting(source->destination, source->pending, length)) < 0)
        close_fd(&source->fd);
    source->length -= length;
    memmove(source->pending, source->pending + length, source->length);
}

static void close_source(struct source *source)
{
    if (source->length)
        send_on(source, source->length);
    if (TAKE_AND_LEAVE(source->is_mid_line, false))
        fds_write_waiting(source->destination, "\n", 1);
    close_fd(&source->fd);
    free_pointer(&source->pending);
}

/* Returns how many bytes came. */
static size_t carry_from(struct source *source)
{
    if (!source->pending)
        source->pending = memory_checked(malloc(LONGEST_LINE));

    ssize_t got = read(source->fd, source->pending + source->length, LONGEST_LINE - source->length);

    if (got <= 0) {
        close_source(source);
        return 0;
    }
    source->length += (size_t)got;

    const char *line_end = memrchr(source->pending, '\n', source->length);

    if (source->in_lines && line_end)
        send_on(source, (size_t)(line_end + 1 - source->pending));
    else if (!source->in_lines || source->length == LONGEST_LINE)
        send_on(source, source->length);
    return (size_t)got;
}

static void *carry(void *context)
{
    struct funnel *funnel = context;
    AUTO_FREE struct pollfd *fds = memory_zeroed((funnel->count + 1) * sizeof *fds);
    struct pollfd *stop = &fds[funnel->count];

    *stop = (struct pollfd){funnel->attendant.stop, POLLIN};
    while (!stop->revents) {
        for (size_t i = 0; i < funnel->count; i++)
            fds[i] = (struct pollfd){funnel->sources[i].fd, POLLIN};
        poll(fds, funnel->count + 1, -1);
        for (size_t i = 0; i < funnel->count; i++)
            if (fds[i].revents)
                carry_from(&funnel->sources[i]);
    }
    return NULL;
}

int funnel_start(struct funnel *funnel)
{
    return funnel->count ? attendant_start(&funnel->attendant, carry, funnel) : 0;
}

/* Something that could not be killed may still have the pipe, and go on writing. */
static void drain(struct source *source)
{
    int left = 0;

    ioctl(source->fd, FIONREAD, &left);
    while (left > 0 && source->fd >= 0)
        left -= (int)carry_from(source);
    close_source(source);
}

void funnel_finish(struct funnel *funnel)
{
    attendant_stop(&funnel->attendant);
    for (size_t i = 0; i < funnel->count; i++) {
        struct source *source = &funnel->sources[i];

        drain(source);
        if (source->destination > STDERR_FILENO)
            close(source->destination);
        free(source->label);
    }
    free(funnel->sources);
    free(funnel);
}
