#include "config/site.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>
#include <unistd.h>

#define NOTE ".site"
#define VERSION 1

/* Not in the configured StateDir, since finding that takes the note. */
char *site_path(const char *name)
{
    const char *state = getenv("JOBCELL_STATE_DIR");

    return path_join(state && *state ? state : "/run/jobcell", name);
}

struct strings site_note_read(const char *name, int version)
{
    AUTO_FREE char *path = site_path(name);
    AUTO_FREE char *text = file_read(path);
    struct strings items = strings_split(text ? text : "", "\n");

    if (items_number(&items, "version", 0) != version || trust_path(path) < 0)
        strings_free(&items);
    return items;
}

int site_note_write(const char *name, int version, const struct strings *items)
{
    AUTO_FREE char *path = site_path(name);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *lines = strings_join(items, "\n");
    AUTO_FREE char *old = file_read(path);
    AUTO_FREE char *new = text_format("version=%d\n%s\n", version, lines);

    if (text_equal(old, new))
        return 0;
    return trust_make_folder(folder, 0755) < 0 ? -1 : file_replace(path, new);
}

static char *copy_of(const struct strings *items, const char *key)
{
    return text_copy_or_null(items_text(items, key, NULL));
}

bool site_read(struct site *site)
{
    if (geteuid() != 0)
        return false;

    AUTO_STRINGS struct strings items = site_note_read(NOTE, VERSION);

    if (!items.count)
        return false;
    *site = (struct site){
        .node = copy_of(&items, "node"),
        .settings = copy_of(&items, "settings"),
        .trusted = {{(uid_t)items_number(&items, "user", 0),
                     (uid_t)items_number(&items, "owner", 0)},
                    {(gid_t)items_number(&items, "user_group", 0),
                     (gid_t)items_number(&items, "owner_group", 0)}},
        .open_base = copy_of(&items, "open_base"),
        .scheduler_conf = copy_of(&items, "conf"),
        .scheduler_bin_dir = copy_of(&items, "bin_dir"),
        .steps_inside_need = copy_of(&items, "steps_inside_need"),
    };
    return true;
}

int site_write(const struct site *site)
{
    AUTO_STRINGS struct strings items = {0};

    items_add(&items, "node", site->node);
    items_add(&items, "settings", site->settings);
    items_add_number(&items, "user", site->trusted.users[0]);
    items_add_number(&items, "user_group", site->trusted.groups[0]);
    items_add_number(&items, "owner", site->trusted.users[1]);
    items_add_number(&items, "owner_group", site->trusted.groups[1]);
    items_add(&items, "open_base", site->open_base);
    items_add(&items, "conf", site->scheduler_conf);
    items_add(&items, "bin_dir", site->scheduler_bin_dir);
    items_add(&items, "steps_inside_need", site->steps_inside_need);
    return site_note_write(NOTE, VERSION, &items);
}

void site_free(struct site *site)
{
    free_pointer(&site->node);
    free_pointer(&site->settings);
    free_pointer(&site->open_base);
    free_pointer(&site->scheduler_conf);
    free_pointer(&site->scheduler_bin_dir);
    free_pointer(&site->steps_inside_need);
    free_pointer(&site->complaint);
}
