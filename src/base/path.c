#include "base/path.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    name += strspn(name, "/");
    if (!*name)
        return text_copy(folder);
    return text_format("%s/%s", text_equal(folder, "/") ? "" : folder, name);
}

char *path_absolute(const char *path)
{
    AUTO_FREE char *here = *path == '/' ? text_copy("/") : getcwd(NULL, 0);

    if (here)
        return path_join(here, path);
    error_set_errno("%s is relative, and the working directory is lost", path);
    return NULL;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return text_copy(".");
    return text_copy_part(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_tidy(const char *path)
{
    AUTO_STRINGS struct strings parts = strings_split(path, "/");
    AUTO_STRINGS struct strings kept = {0};

    STRINGS_EACH (part, &parts)
        if (!text_equal(part, "."))
            strings_add(&kept, text_copy(part));

    AUTO_FREE char *joined = strings_join(&kept, "/");

    if (*path == '/')
        return path_join("/", joined);
    return text_copy(*joined ? joined : ".");
}

const char *path_within(const char *path, const char *folder)
{
    const char *rest = text_after(path, text_equal(folder, "/") ? "" : folder);

    if (!rest || (*rest && *rest != '/'))
        return NULL;
    return *rest ? rest + 1 : rest;
}

bool path_is_dot(const char *name)
{
    return name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]));
}

struct fd_path path_of_fd(int fd)
{
    struct fd_path path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}
