#include "queue/compat/node_file.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <fcntl.h>

char *node_file_read(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        error_set_errno("cannot open %s", path);
        return NULL;
    }

    AUTO_FREE char *text = file_read_fd(fd, path, MIB, NULL);

    if (!text)
        return NULL;

    AUTO_STRINGS struct strings names = strings_split(text, " \t\r\n");

    return strings_join(&names, ",");
}
