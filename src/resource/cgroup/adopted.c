#include "resource/cgroup/adopted.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "record/record.h"
#include "resource/cgroup/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if the cgroup does not exist. */
static char *item_for(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return NULL;
    return text_format("%llu %s", (unsigned long long)status.st_ino, path);
}

static void add_item(struct strings *items, const char *path)
{
    char *item = item_for(path);

    if (item)
        strings_add(items, item);
}

static struct strings existing_items(const struct adoption *adoption)
{
    AUTO_STRINGS struct strings paths = {0};
    struct strings items = {0};

    if (adoption->cgroup)
        cgroup_in_each_hierarchy(adoption->cgroup, &paths);
    STRINGS_EACH (path, &paths)
        add_item(&items, path);
    return items;
}

void adopted_note(struct cell *cell)
{
    AUTO_STRINGS struct strings items = existing_items(&cell->adoption);

    STRINGS_EACH (item, &items)
        if (record_add(cell, &cell->adoption.items, item) < 0)
            strings_add(&cell->adoption.items, text_copy(item));
    if (items.count)
        record_refresh(cell);
}

bool adopted_are_ours(const struct cell *cell)
{
    return cell->adoption.items.count && (cell->file.fd < 0 || !record_has_successor(cell));
}

void adoption_assume(struct adoption *adoption)
{
    if (!adoption->items.count)
        adoption->items = existing_items(adoption);
}

void adoption_add(struct adoption *adoption, const char *path)
{
    add_item(&adoption->items, path);
}

void adoption_free(struct adoption *adoption)
{
    free_pointer(&adoption->cgroup);
    strings_free(&adoption->items);
    free_pointer(&adoption->spared_daemon);
    free_pointer(&adoption->shared_prefix);
}

struct strings adoption_paths(const struct adoption *adoption)
{
    struct strings paths = {0};

    STRINGS_EACH (item, &adoption->items) {
        const char *path = strchr(item, '/');
        AUTO_FREE char *now = path ? item_for(path) : NULL;

        if (text_equal(now, item))
            strings_add(&paths, text_copy(path));
    }
    return paths;
}

int adoption_list_processes(const struct adoption *adoption, struct pids *pids)
{
    AUTO_STRINGS struct strings tops = adoption_paths(adoption);
    AUTO_PIDS struct pids found = {0};

    STRINGS_EACH (top, &tops)
        if (cgroup_tree_processes(top, &found) < 0)
            return -1;
    pids_sort(&found);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i] != getpid() &&
            !process_is_roots(found.items[i], adoption->spared_daemon))
            pids_add(pids, found.items[i]);
    return 0;
}

static bool has_spared_daemon(const struct adoption *adoption, const char *top)
{
    AUTO_PIDS struct pids found = {0};

    cgroup_tree_processes(top, &found);
    for (size_t i = 0; i < found.count; i++)
        if (process_is_roots(found.items[i], adoption->spared_daemon))
            return true;
    return false;
}

void adoption_freeze(const struct adoption *adoption)
{
    AUTO_STRINGS struct strings tops = adoption_paths(adoption);

    STRINGS_EACH (top, &tops)
        if (!has_spared_daemon(adoption, top))
            cgroup_tree_freeze(top);
}

void adoption_thaw(const struct adoption *adoption)
{
    AUTO_STRINGS struct strings tops = adoption_paths(adoption);

    STRINGS_EACH (top, &tops)
        cgroup_tree_thaw(top);
}

/* It is ROOT/SCHEDULER/SHARED, and the scheduler locks ROOT while it makes a cgroup in there. */
static void remove_parent_if_shared(const struct adoption *adoption, const char *path)
{
    AUTO_FREE char *shared = path_parent(path);
    AUTO_FREE char *schedulers = path_parent(shared);
    AUTO_FREE char *root = path_parent(schedulers);

    if (!adoption->shared_prefix || !text_after(path_name(shared), adoption->shared_prefix) ||
        access(shared, F_OK) < 0)
        return;

    AUTO_CLOSE int lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    for (struct retry retry = retry_until(clock_now() + SECOND);
         flock(lock, LOCK_EX | LOCK_NB) < 0;)
        if (errno != EWOULDBLOCK || !retry_wait(&retry))
            return;
    rmdir(shared);
}

/* When two jobs end at once, the scheduler may remove theirs and leave the parent. */
static void remove_shared_parents(const struct adoption *adoption)
{
    AUTO_STRINGS struct strings paths = {0};

    if (adoption->cgroup)
        cgroup_in_each_hierarchy(adoption->cgroup, &paths);
    STRINGS_EACH (path, &paths)
        remove_parent_if_shared(adoption, path);
}

int adoption_remove(const struct adoption *adoption, const char *path)
{
    if (cgroup_remove_tree(path) < 0)
        return -1;
    remove_parent_if_shared(adoption, path);
    return 0;
}

/* A daemon that is still inside is about to do this itself. */
static int remove_all(const struct adoption *adoption)
{
    AUTO_STRINGS struct strings paths = adoption_paths(adoption);

    STRINGS_EACH (path, &paths)
        if (has_spared_daemon(adoption, path))
            return fail_with(EBUSY, "a %s is still in the cgroup %s", adoption->spared_daemon,
                             path);
    STRINGS_EACH (path, &paths)
        if (adoption_remove(adoption, path) < 0)
            return -1;
    return 0;
}

static int release(struct cell *cell, const struct teardown *teardown)
{
    struct retry retry = retry_until(clock_now() + cell->kill_timeout);

    (void)teardown;
    while (!cell->adoption.superseded && adopted_are_ours(cell) && remove_all(&cell->adoption) < 0)
        if (error_code() != EBUSY || !retry_wait(&retry))
            return -1;
    if (!cell->adoption.superseded)
        remove_shared_parents(&cell->adoption);
    return 0;
}

const struct resource adopted_resource = {NULL, NULL, release, .is_slow = true};
