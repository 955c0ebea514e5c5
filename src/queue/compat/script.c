#include "queue/compat/script.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "job/spec.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* As an editor on Windows or an old Mac saves it, a script would not run. */
static void drop_windows_marks(char *script)
{
    const char *from =
        text_after(script, BYTE_ORDER_MARK) ? text_after(script, BYTE_ORDER_MARK) : script;
    bool lines_end_in_cr = from[strcspn(from, "\r\n")] == '\r';
    bool only_cr = !strchr(from, '\n');

    for (; *from; from++) {
        if (*from == '\r' && only_cr)
            *script++ = '\n';
        else if (!lines_end_in_cr || !text_after(from, "\r\n"))
            *script++ = *from;
    }
    *script = '\0';
}

char *script_read(const char *path)
{
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    size_t length = 0;

    if (fd < 0) {
        error_set_errno("Unable to open file %s", path ? path : "-");
        return NULL;
    }

    AUTO_FREE char *script = file_read_fd(fd, path ? path : "the script", LARGEST_SPEC, &length);

    if (!script)
        return NULL;
    if (strlen(script) != length) {
        error_set(0, "the script has NUL bytes; save it as UTF-8, or run a program with --wrap");
        return NULL;
    }
    drop_windows_marks(script);
    if (text_after(script, "#!"))
        return TAKE(script);
    error_set(0, "This does not look like a batch script. Its first line must start with #! and an "
                 "interpreter");
    return NULL;
}

char *script_find(const char *name)
{
    const char *search = getenv("PATH");
    bool is_plain = strchr(name, '/') || !search || access(name, F_OK) == 0;
    AUTO_STRINGS struct strings folders = strings_split(is_plain ? "" : search, ":");

    STRINGS_EACH (folder, &folders) {
        AUTO_FREE char *path = path_join(folder, name);

        if (access(path, R_OK) == 0)
            return path_absolute(path);
    }
    return path_absolute(name);
}
