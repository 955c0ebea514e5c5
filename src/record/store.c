#include "record/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/trust.h"
#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

char *store_path(const struct config *config, const char *name)
{
    if (strchr(name, '/'))
        return path_join(config->state_dir, name);
    return text_format("%s/%s%s%s", config->state_dir, config->node, *name ? "/" : "", name);
}

int store_check(const struct config *config)
{
    return trust_folder(config->state_dir) < 0 && error_code() != ENOENT ? fail_in("state folder")
                                                                         : 0;
}

int store_prepare(const struct config *config)
{
    AUTO_FREE char *folder = store_path(config, "");

    if (trust_make_folder(config->state_dir, 0755) < 0 || trust_make_folder(folder, 0700) < 0)
        return fail_in("state folder");
    return 0;
}

/* `prefix` goes before each name. */
static int list_folder(const char *folder, const char *prefix, const char *id,
                       struct strings *names)
{
    AUTO_FREE char *plain_id = id ? text_copy_part(id, strcspn(id, "@")) : NULL;
    AUTO_STRINGS struct strings entries = {0};

    if (trust_folder(folder) < 0)
        return error_code() == ENOENT ? 0 : fail_in("state folder");
    if (folder_list(folder, false, &entries) < 0)
        return error_code() == ENOENT ? 0 : -1;
    strings_sort(&entries);
    STRINGS_EACH (entry, &entries) {
        const char *rest = id ? text_after(entry, plain_id) : "";

        if (*entry != '.' && rest && (!*rest || *rest == '@'))
            strings_add(names, text_format("%s%s", prefix, entry));
    }
    return 0;
}

/* Whether the folder is named after this machine, as it was called earlier in this boot. */
static bool is_of_former_name(const char *folder)
{
    AUTO_STRINGS struct strings names = {0};

    list_folder(folder, "", NULL, &names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, name);
        AUTO_CELL struct cell *cell = NULL;

        if (record_open(path, &cell) < 0 || !cell->machine || cell->file.reboot_is_unnoted)
            continue;

        AUTO_FREE char *node = config_node_of_host(cell->machine);

        if (text_equal(node, cell->node))
            return true;
    }
    return false;
}

/* Cells that were made before the host was renamed, or a scheduler named it, are still this node's.
 */
static int list_under_former_names(const struct config *config, const char *id,
                                   struct strings *names)
{
    AUTO_STRINGS struct strings nodes = {0};

    if (!config_node_follows_host(config->node) && !config->node_is_the_sites)
        return 0;
    if (folder_list(config->state_dir, true, &nodes) < 0)
        return error_code() == ENOENT ? 0 : -1;
    STRINGS_EACH (node, &nodes) {
        AUTO_FREE char *folder = path_join(config->state_dir, node);
        AUTO_FREE char *prefix = text_format("%s/", node);

        if (*node != '.' && !text_equal(node, config->node) && is_of_former_name(folder) &&
            list_folder(folder, prefix, id, names) < 0)
            return -1;
    }
    return 0;
}

int store_list(const struct config *config, const char *id, struct strings *names)
{
    AUTO_FREE char *folder = store_path(config, "");

    if (store_check(config) < 0 || list_folder(folder, "", id, names) < 0)
        return -1;
    return list_under_former_names(config, id, names);
}

static int open_listed(const struct config *config, const char *name, struct cell **cell)
{
    AUTO_FREE char *path = store_path(config, name);

    if (record_open(path, cell) < 0)
        return -1;
    /* The same folder may be known by another path now. */
    text_replace(&(*cell)->state_dir, text_copy(config->state_dir));
    return 0;
}

int store_open(const struct config *config, const char *name, struct cell **cell)
{
    AUTO_STRINGS struct strings former = {0};

    if (open_listed(config, name, cell) == 0)
        return 0;

    struct error cause = *error_current();

    if (cause.code == ENOENT && list_under_former_names(config, name, &former) < 0)
        return -1;
    STRINGS_EACH (other, &former)
        if (text_equal(path_name(other), name))
            return open_listed(config, other, cell);
    *error_current() = cause;
    return -1;
}

bool store_sweep_is_due(const struct config *config)
{
    AUTO_FREE char *stamp = store_path(config, ".swept");
    struct stat status;

    if (config->sweep_interval == 0)
        return false;
    if (stat(stamp, &status) < 0)
        return folder_make(stamp, 0700) == 0;

    int64_t swept = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000000;

    return llabs(clock_calendar() - swept) >= config->sweep_interval &&
           utimensat(AT_FDCWD, stamp, NULL, 0) == 0;
}

/* For a record that has gone since the listing: it may only have been retired. */
static int add_retired_names(const struct config *config, const char *name, struct strings *names)
{
    AUTO_STRINGS struct strings found = {0};

    if (strchr(name, '@'))
        return 0;
    if (store_list(config, path_name(name), &found) < 0)
        return -1;
    STRINGS_EACH (other, &found)
        if (strchr(other, '@') && !strings_contain(names, other))
            strings_add(names, text_copy(other));
    return 0;
}

int store_each_neighbour(const struct cell *cell,
                         void (*visit)(const struct cell *other, void *context), void *context)
{
    const struct config config = {.state_dir = cell->state_dir, .node = cell->node};
    AUTO_STRINGS struct strings names = {0};
    struct error damage = {0};
    int damaged = 0;

    if (store_list(&config, NULL, &names) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_CELL struct cell *other = NULL;

        if (open_listed(&config, names.items[i], &other) == 0) {
            if (!cell_is_called(other, cell->name))
                visit(other, context);
        } else if (error_code() == ENOENT) {
            if (add_retired_names(&config, names.items[i], &names) < 0)
                return -1;
        } else if (error_code() == 0 || error_code() == EPERM || error_code() == EISDIR ||
                   error_code() == ELOOP) {
            damage = *error_current();
            damaged++;
        } else if (error_code() != ENODATA) {
            return -1;
        }
    }
    *error_current() = damage;
    return damaged;
}

int store_lock(const struct cell *cell)
{
    AUTO_FREE char *folder = path_join(cell->state_dir, cell->node);
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct retry retry = retry_until(clock_now() + MINUTE);

    if (fd < 0)
        return fail_errno("cannot open %s", folder);
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return fail_errno("cannot lock %s", folder);
        if (!retry_wait(&retry))
            return fail_with(ETIMEDOUT, "another process has kept %s locked for a minute", folder);
    }
    return TAKE_FD(fd);
}
