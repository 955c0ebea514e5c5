#include "slurm/slurmd_options.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>

/* Those that take no value. */
#define SWITCHES "bcDMsvZ"

struct strings command_line_of(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/cmdline", (int)pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, path, 4 << 20, &length);

    return items_unpack(text, text ? length : 0);
}

static const char *after_switches(const char *word)
{
    return *word == '-' ? word + 1 + strspn(word + 1, SWITCHES) : "";
}

const char *slurmd_option(const struct strings *words, char letter)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *option = after_switches(words->items[i]);

        if (*option == letter && (option[1] || i + 1 < words->count))
            return option[1] ? option + 1 : words->items[i + 1];
    }
    return NULL;
}

bool slurmd_is_named_later(const struct strings *words)
{
    STRINGS_EACH (word, words)
        if (*after_switches(word) == 'F')
            return true;
    return false;
}
