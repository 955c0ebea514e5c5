/* A job inherits no descriptor by accident: one that it kept would pin a mount or hold a pipe open.
 * It keeps those that its command line names, and make's jobserver. */
#include "cell/steps/step.h"

#include "base/memory.h"
#include "linux/fds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kept {
    int *fds;
    size_t count;
};

static void keep(struct kept *kept, int fd)
{
    for (size_t i = 0; i < kept->count; i++)
        if (kept->fds[i] == fd)
            return;
    kept->fds = memory_grow(kept->fds, kept->count, sizeof *kept->fds);
    kept->fds[kept->count++] = fd;
}

/* Our own descriptors all close on exec, and the caller's do not. */
static void keep_if_inherited(struct kept *kept, const char *number)
{
    long fd = strtol(number, NULL, 10);

    if (fd > STDERR_FILENO && fd == (int)fd && fcntl((int)fd, F_GETFD) == 0)
        keep(kept, (int)fd);
}

/* Any number that stands by itself, as in /dev/fd/63, >&5, `flock 9` and --jobserver-auth=3,4. */
static void keep_named_in(struct kept *kept, const char *text)
{
    AUTO_STRINGS struct strings parts = strings_split(text, " \t\n/<>&|;()'\"=,:");

    STRINGS_EACH (part, &parts)
        if (part[strspn(part, "0123456789")] == '\0')
            keep_if_inherited(kept, part);
}

static void keep_named(struct kept *kept, char *const *words)
{
    static const char *const variables[] = {"MAKEFLAGS", "CARGO_MAKEFLAGS"};

    for (; *words; words++)
        keep_named_in(kept, *words);
    for (size_t i = 0; i < LENGTH(variables); i++)
        if (getenv(variables[i]))
            keep_named_in(kept, getenv(variables[i]));
}

void step_close_descriptors(const struct step *step, bool keeps_named)
{
    struct kept kept = {0};

    keep(&kept, step->channel);
    keep(&kept, step->host_fd);
    if (keeps_named)
        keep_named(&kept, step->context);
    fds_close_except(kept.fds, kept.count);
    free(kept.fds);
}
