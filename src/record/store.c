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
    return text_format("%s/%s%s%s", config->state_dir, config->node, *name ? "/" : "", name);
}

static int check_trust(const struct config *config)
{
    AUTO_FREE char *folder = store_path(config, "");

    if (trust_folder(config->state_dir) < 0 || trust_folder(folder) < 0)
        return fail_in("state folder");
    return 0;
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

int store_list(const struct config *config, const char *id, struct strings *names)
{
    AUTO_FREE char *folder = store_path(config, "");
    AUTO_FREE char *plain_id = id ? text_copy_part(id, strcspn(id, "@")) : NULL;
    AUTO_STRINGS struct strings entries = {0};

    if (check_trust(config) < 0 || folder_list(folder, false, &entries) < 0)
        return error_code() == ENOENT ? 0 : -1;
    STRINGS_EACH (entry, &entries) {
        const char *rest = id ? text_after(entry, plain_id) : "";

        if (*entry != '.' && rest && (!*rest || *rest == '@'))
            strings_add(names, text_copy(entry));
    }
    strings_sort(names);
    return 0;
}

int store_open(const struct config *config, const char *name, struct cell **cell)
{
    AUTO_FREE char *path = store_path(config, name);

    if (record_open(path, cell) < 0)
        return -1;
    /* The same folder may be known by another path now. */
    text_replace(&(*cell)->state_dir, text_copy(config->state_dir));
    return 0;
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

int store_each_neighbour(const struct cell *cell,
                         void (*visit)(const struct cell *other, void *context), void *context)
{
    const struct config config = {.state_dir = cell->state_dir, .node = cell->node};
    AUTO_STRINGS struct strings names = {0};

    if (store_list(&config, NULL, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names) {
        AUTO_CELL struct cell *other = NULL;

        if (store_open(&config, name, &other) < 0) {
            if (error_code() == ENOMEM || error_code() == EMFILE || error_code() == ENFILE)
                return -1;
        } else if (!cell_is_called(other, cell->name)) {
            visit(other, context);
        }
    }
    return 0;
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
