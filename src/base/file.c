#include "base/file.h"

#include "base/memory.h"
#include "base/path.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_KERNEL_FILE = 256 << 20
};

char *file_read_fd(int fd, const char *name, size_t limit, size_t *length)
{
    size_t capacity = 4096;
    size_t used = 0;
    AUTO_FREE char *text = memory_zeroed(capacity + 1);

    for (;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, text + used, capacity - used));

        if (got < 0) {
            error_set_errno("cannot read %s", name);
            return NULL;
        }
        if (got == 0)
            break;
        used += (size_t)got;
        if (used > limit) {
            error_set(EFBIG, "%s is larger than the limit of %zu KiB", name, limit >> 10);
            return NULL;
        }
        if (used == capacity) {
            capacity *= 2;
            text = memory_checked(realloc(text, capacity + 1));
        }
    }
    text[used] = '\0';
    if (length)
        *length = used;
    return TAKE(text);
}

char *file_read(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        error_set_errno("cannot open %s", path);
        return NULL;
    }
    return file_read_fd(fd, path, LARGEST_KERNEL_FILE, NULL);
}

char *file_read_in(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    return file_read(path);
}

int64_t file_read_number(const char *folder, const char *name, const char *key)
{
    AUTO_FREE char *text = file_read_in(folder, name);
    char *rest = text;

    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        const char *value = key ? text_after(line, key) : line;

        if (!value || (key && !isblank((unsigned char)*value)))
            continue;
        value += strspn(value, " \t");
        return isdigit((unsigned char)*value) ? strtoll(value, NULL, 10) : -1;
    }
    return -1;
}

int file_open_private(const char *path, int flags)
{
    mode_t caller_mask = umask(0);
    int fd = open(path, flags | O_NOFOLLOW | O_CLOEXEC, 0600);

    umask(caller_mask);
    return fd;
}

int file_write_all(int fd, const void *data, size_t length)
{
    for (const char *at = data; length > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, length));

        if (written < 0)
            return fail_errno("cannot write");
        at += written;
        length -= (size_t)written;
    }
    return 0;
}

int file_reserve_room(int fd, int64_t bytes)
{
    struct stat status;

    if (fstat(fd, &status) < 0 ||
        (TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, status.st_size, bytes)) < 0 &&
         errno != ENOTSUP))
        return fail_errno("cannot set room aside");
    return 0;
}

int file_write_in(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0)
        return fail_errno("cannot write '%s' to %s", text, path);
    return 0;
}

int file_replace(const char *path, const char *text)
{
    AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

    if (fd >= 0 && fchmod(fd, 0644) == 0 && file_write_all(fd, text, strlen(text)) == 0 &&
        rename(draft, path) == 0)
        return 0;
    error_set_errno("cannot write %s", path);
    if (fd >= 0)
        unlink(draft);
    return -1;
}

int folder_list(const char *path, bool only_folders, struct strings *names)
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);

    if (!folder)
        return fail_errno("cannot open %s", path);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);

        if (!entry)
            return errno ? fail_errno("cannot read %s", path) : 0;
        if (!path_is_dot(entry->d_name) && (!only_folders || entry->d_type == DT_DIR))
            strings_add(names, text_copy(entry->d_name));
    }
}

bool folder_is_empty(const char *path)
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);

    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (!path_is_dot(entry->d_name))
            return false;
    return folder;
}

int folder_make(const char *path, unsigned mode)
{
    /* No chmod afterwards: a crash between the two would leave the wrong mode for good. */
    mode_t caller_mask = umask(0);
    int result = mkdir(path, mode);

    umask(caller_mask);
    return result < 0 && errno != EEXIST ? fail_errno("cannot make %s", path) : 0;
}

int folder_make_all(const char *path, unsigned mode)
{
    if (folder_make(path, mode) == 0)
        return 0;
    if (error_code() != ENOENT)
        return -1;

    AUTO_FREE char *partial = text_copy(path);

    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (folder_make(partial, 0755) < 0)
            return -1;
        *slash = '/';
    }
    return folder_make(path, mode);
}

int file_open_with_folders(const char *path, int flags)
{
    int fd = open(path, flags, 0666);

    if (fd >= 0 || errno != ENOENT || !(flags & O_CREAT) || !*path)
        return fd;

    AUTO_FREE char *partial = text_copy(path);

    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) < 0 && errno != EEXIST)
            return -1;
        *slash = '/';
    }
    return open(path, flags, 0666);
}
