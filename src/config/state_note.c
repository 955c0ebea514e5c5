#include "config/state_note.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/site.h"
#include "linux/lock.h"

#include <fcntl.h>

#define VERSION 1
#define RESERVATION_BYTE 0

static char *name_of(const char *node)
{
    return text_format(".state-%s", node);
}

char *state_note_read(const char *node)
{
    AUTO_FREE char *name = name_of(node);
    AUTO_STRINGS struct strings items = site_note_read(name, VERSION);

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
    AUTO_FREE char *name = name_of(node);
    AUTO_FREE char *path = site_path(name);

    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool is_reserved(const char *node)
{
    AUTO_CLOSE int fd = open_note(node);

    return fd >= 0 && lock_is_taken(fd, RESERVATION_BYTE);
}

/* In this order, since a reservation ends only after its record is there. */
bool state_note_is_in_use(const char *node, const char *folder)
{
    return is_reserved(node) || has_records(folder, node);
}

int state_note_write(const char *node, const char *folder)
{
    AUTO_FREE char *name = name_of(node);
    AUTO_STRINGS struct strings items = {0};

    items_add(&items, "folder", folder);
    return site_note_write(name, VERSION, &items);
}

int state_note_reserve(const char *node)
{
    AUTO_CLOSE int fd = open_note(node);

    return lock_try_shared(fd, RESERVATION_BYTE) < 0 ? -1 : TAKE_FD(fd);
}
