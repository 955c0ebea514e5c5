/* A job inherits no descriptor by accident: one that it kept would pin a mount or hold a pipe open.
 * It keeps those that its command line names, and make's jobserver. */
#include "cell/steps/step.h"

#include "base/memory.h"
#include "linux/fds.h"

#include <ctype.h>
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

/* Returns what follows the number. Our own descriptors all close on exec, and the caller's do not.
 */
static const char *keep_if_inherited(struct kept *kept, const char *text)
{
    char *end = NULL;

    if (!isdigit((unsigned char)*text))
        return text;

    long fd = strtol(text, &end, 10);

    if (fd > STDERR_FILENO && fd == (int)fd && fcntl((int)fd, F_GETFD) == 0)
        keep(kept, (int)fd);
    return end;
}

/* Each number that follows `marker`, and a second one after a comma. */
static void keep_marked(struct kept *kept, const char *text, const char *marker)
{
    while (text && (text = strstr(text, marker))) {
        text = keep_if_inherited(kept, text + strlen(marker));
        if (*text == ',')
            text = keep_if_inherited(kept, text + 1);
    }
}

static void keep_named(struct kept *kept, char *const *words)
{
    static const char *const markers[] = {"/dev/fd/", "/proc/self/fd/", ">&", "<&", "-fd="};
    static const char *const variables[] = {"MAKEFLAGS", "CARGO_MAKEFLAGS"};

    for (; *words; words++) {
        for (size_t i = 0; i < LENGTH(markers); i++)
            keep_marked(kept, *words, markers[i]);
        /* As in `gpg --status-fd 3`. */
        if (words[1] && text_equal(strrchr(*words, '-'), "-fd"))
            keep_if_inherited(kept, words[1]);
    }
    for (size_t i = 0; i < LENGTH(variables); i++) {
        keep_marked(kept, getenv(variables[i]), "--jobserver-auth=");
        keep_marked(kept, getenv(variables[i]), "--jobserver-fds=");
    }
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
