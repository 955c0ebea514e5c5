/* Chooses a cell's back end, and grants its cap. */
#include "resource/scratch/backend.h"
#include "resource/scratch/scratch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/disk.h"
#include "linux/event.h"
#include "record/record.h"
#include "record/store.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

/* A volume group is there because the administrator wants it used. A quota costs the least. */
const struct backend *const backends[] = {&lvm_backend,   &quota_backend, &image_backend,
                                          &tmpfs_backend, &dir_backend,   NULL};

static const struct backend *find(const char *name)
{
    for (const struct backend *const *backend = backends; *backend; backend++)
        if (text_equal((*backend)->name, name))
            return *backend;
    error_set(0, "this jobcell has no back end '%s'", name);
    return NULL;
}

const struct backend *backend_of(const struct scratch *scratch)
{
    return find(scratch->backend);
}

static int probe(const struct backend *backend, const struct cell *cell)
{
    AUTO_FREE char *disk = text_copy(cell->scratch.base);

    if (cell->limits.scratch && !backend->enforces_size)
        return fail("it cannot enforce --scratch");
    if (cell->limits.scratch < backend->smallest)
        return fail("it needs a --scratch of at least %s", size_format(backend->smallest).text);
    if (!backend->probe)
        return 0;
    if (geteuid() != 0)
        return fail("it needs root");
    while (*disk == '/' && disk[1] && access(disk, F_OK) < 0)
        text_replace(&disk, path_parent(disk));
    return backend->probe(cell, disk);
}

static const struct backend *best_for_cap(struct cell *cell)
{
    AUTO_STRINGS struct strings reasons = {0};
    const struct backend *const *backend = backends;

    /* tmpfs always passes. */
    for (; *backend && probe(*backend, cell) < 0; backend++)
        strings_add(&reasons, text_format("not %s: %s", (*backend)->name, error_text()));
    cell->scratch.passed_over = strings_join(&reasons, "; ");
    /* Without root, or for a cap that is too small for a volume, nobody expects a disk. */
    if (*backend == &tmpfs_backend && cell->scratch.base_is_remote)
        cell->scratch.why_in_memory = text_format("%s is on a server", cell->scratch.base);
    else if (*backend == &tmpfs_backend && geteuid() == 0 &&
             cell->limits.scratch >= image_backend.smallest)
        cell->scratch.why_in_memory =
            text_copy("no back end on disk works here; see `jobcell doctor`");
    return *backend;
}

int scratch_choose_backend(struct cell *cell, const char *wanted, const struct config *config)
{
    const struct backend *backend = find(wanted            ? wanted
                                         : config->backend ? config->backend
                                                           : "dir");

    if (!backend)
        return -1;
    cell->scratch.overcommit = config->overcommit;
    cell->scratch.volume_group = text_copy_or_null(config->volume_group);
    cell->scratch.thin_pool = text_copy_or_null(config->thin_pool);
    if (!wanted && cell->limits.scratch && !backend->enforces_size)
        backend = best_for_cap(cell);
    else if (!wanted && !cell->limits.scratch && backend->smallest)
        backend = &dir_backend;
    else if (probe(backend, cell) < 0)
        return fail_in("the %s back end", backend->name);
    cell->scratch.backend = text_copy(backend->name);
    return 0;
}

/* The node's folder may be a mount of its own. */
static int look_at_disk(const struct cell *cell, struct disk *disk)
{
    AUTO_FREE char *folder = path_join(cell->scratch.base, cell->node);

    return disk_look(folder, disk);
}

int backend_room_on_base_disk(const struct cell *cell, int64_t *bytes)
{
    struct disk disk;

    if (look_at_disk(cell, &disk) < 0)
        return -1;
    *bytes = disk.free;
    return 0;
}

struct promises {
    const struct cell *cell;
    enum supply supply;
    int64_t bytes;
    int64_t caps;
    int64_t held;
    bool some_is_coming_back;
};

static void add_promise(const struct cell *other, void *context)
{
    struct promises *promises = context;
    const struct backend *backend = backend_of(&other->scratch);

    if (!backend || backend->supply != promises->supply ||
        (backend->supply == SUPPLY_BASE_DISK &&
         !text_equal(other->scratch.base, promises->cell->scratch.base)))
        return;
    promises->some_is_coming_back |= cell_is_handed_over(other);
    promises->held += other->hold.since ? other->hold.bytes : 0;
    promises->caps += other->scratch.granted ? other->limits.scratch : 0;
    /* The files of a cell that has ended are on the disk, whose free space shows them. */
    if (other->scratch.granted &&
        (backend->supply == SUPPLY_VOLUME_GROUP || !(other->life.deleting || other->hold.since)))
        promises->bytes +=
            MAX(other->limits.scratch - (backend->taken ? backend->taken(other) : 0), 0);
}

int scratch_capacity(const struct cell *cell, int64_t *bytes)
{
    const struct backend *backend = backend_of(&cell->scratch);
    struct promises promises = {cell, backend->supply};
    struct disk disk;

    if (backend->supply == SUPPLY_BASE_DISK) {
        if (look_at_disk(cell, &disk) < 0)
            return -1;
        *bytes = disk.size;
        return 0;
    }
    if (backend->room(cell, bytes) < 0 || store_each_neighbour(cell, add_promise, &promises) < 0)
        return -1;
    if (backend->supply == SUPPLY_VOLUME_GROUP)
        *bytes += promises.caps;
    return 0;
}

static void notice_user_of_disk(const struct cell *other, void *context)
{
    *(bool *)context |= !other->life.is_placeholder;
}

bool scratch_has_neighbours(const struct cell *cell)
{
    const struct error callers = *error_current();
    bool found = false;
    int unread = store_each_neighbour(cell, notice_user_of_disk, &found);

    *error_current() = callers;
    return found || unread < 0;
}

/* What is on the root file system and is no cell's is there to stay. */
static bool may_fit_later(const struct cell *cell, int64_t capacity)
{
    struct disk disk = {0};

    if (backend_of(&cell->scratch)->supply == SUPPLY_BASE_DISK)
        look_at_disk(cell, &disk);
    return cell->limits.scratch <= capacity && (!disk.is_root || scratch_has_neighbours(cell));
}

static int refuse_cap(struct cell *cell, const struct promises *promises, int64_t room)
{
    int64_t capacity = 0;

    if (scratch_capacity(cell, &capacity) < 0)
        return -1;

    bool may_fit = may_fit_later(cell, capacity);
    int code = promises->some_is_coming_back ? EAGAIN : ENOSPC;

    if (promises->supply == SUPPLY_BASE_DISK)
        cell->scratch.shortfall = cell->limits.scratch - (room - promises->bytes);
    error_set(may_fit ? code : EFBIG,
              "--scratch %s cannot be honoured: the %s back end has room for %s, of which %s "
              "is promised to other cells",
              size_format(cell->limits.scratch).text, cell->scratch.backend, size_format(room).text,
              size_format(promises->bytes).text);
    if (cell->policies.slots == SLOTS_CLAIMED)
        error_advise("ask for less, or set Overcommit=yes");
    else if (promises->held)
        error_advise("%s of scratch is held", size_format(promises->held).text);
    return fail_blaming(may_fit ? BLAME_CROWD : BLAME_UNCLEAR);
}

/* Fails with EAGAIN if the deletions that are under way may make room. */
static int try_to_grant(struct cell *cell)
{
    const struct backend *backend = backend_of(&cell->scratch);
    struct promises promises = {cell, backend->supply};
    int64_t room = INT64_MAX;

    AUTO_CLOSE int lock = store_lock(cell);
    if (lock < 0)
        return -1;
    if (store_each_neighbour(cell, add_promise, &promises) < 0 || backend->room(cell, &room) < 0)
        return -1;
    if (cell->limits.scratch > room - promises.bytes)
        return refuse_cap(cell, &promises, room);
    cell->scratch.granted = true;
    return record_note(cell, &cell->scratch.granted);
}

int backend_grant(struct cell *cell)
{
    if (!cell->limits.scratch || cell->scratch.overcommit)
        return 0;
    for (struct retry retry = retry_until(clock_now() + MINUTE / 2); try_to_grant(cell) < 0;)
        if (error_code() != EAGAIN || event_interrupted() || !retry_wait(&retry))
            return -1;
    return 0;
}
