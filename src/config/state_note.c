#include "config/state_note.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/site.h"

#include <fcntl.h>

#define VERSION 1

static char *path_of(const char *node)
{
    AUTO_FREE char *name = text_format(".state-%s", node);

    return site_path(name);
}

char *state_note_read(const char *node)
{
    AUTO_FREE char *path = path_of(node);
    AUTO_FREE char *text = file_read(path);
    AUTO_STRINGS struct strings items = strings_split(text ? text : "", "\n");

    if (items_number(&items, "version", 0) != VERSION || trust_path(path) < 0)
        return NULL;
    return text_copy_or_null(items_text(&items, "folder", NULL));
}

static bool has_records(const char *state_dir, const char *node)
{
    AUTO_FREE char *folder = path_join(state_dir, node);
    AUTO_STRINGS struct strings names = {0};

    folder_list(folder, false, &names);
    STRINGS_EACH (name, &names)
        if (*name != '.')
            return true;
    return false;
}

static int open_note(const char *node)
{
    AUTO_FREE char *path = path_of(node);

    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool is_reserved(const char *node)
{
    AUTO_CLOSE int fd = open_note(node);
    struct flock lock = {.l_type = F_WRLCK};

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* In this order, since a reservation ends only after its record is there. */
bool state_note_is_in_use(const char *node, const char *folder)
{
    return is_reserved(node) || has_records(folder, node);
}

int state_note_write(const char *node, const char *folder)
{
    AUTO_FREE char *path = path_of(node);
    AUTO_FREE char *old = file_read(path);
    AUTO_FREE char *new = text_format("version=%d\nfolder=%s\n", VERSION, folder);

    return text_equal(old, new) ? 0 : file_replace(path, new);
}

int state_note_reserve(const char *node)
{
    AUTO_CLOSE int fd = open_note(node);

    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}) < 0 ? -1 : TAKE_FD(fd);
}
