#include "resource/cgroup/shared_scope.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "linux/machine.h"
#include "linux/tool.h"
#include "resource/cgroup/layout.h"
#include "resource/cgroup/mirror.h"
#include "resource/cgroup/systemd.h"
#include "resource/cgroup/tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX "jobcell-cells-"
#define CELLS "cells"
#define LINGER (10 * SECOND)

static bool is_shared_scope(const char *name)
{
    return fnmatch(PREFIX "*.scope", name, 0) == 0;
}

/* The innermost of the system's slices. Beneath a service, a slice is a user's. */
static char *slice_of(const char *mount, const char *caller)
{
    AUTO_STRINGS struct strings parts = strings_split(path_within(caller, mount), "/");
    char *slice = NULL;

    STRINGS_EACH (part, &parts) {
        if (fnmatch("*.slice", part, 0) != 0)
            break;
        text_replace(&slice, path_join(slice ? slice : mount, part));
    }
    return slice ? slice : path_join(mount, "system.slice");
}

static int open_lock(const char *cgroup)
{
    int fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 ? fail_errno("cannot open %s", cgroup) : fd;
}

/* The anchor's leaf is the scope's lock, since no other user can open that. */
static int enter(const char *slice, const char *unit, char **cells)
{
    AUTO_FREE char *leaf = text_format("%s/%s/" ANCHOR_LEAF, slice, unit);
    AUTO_FREE char *path = text_format("%s/%s/" CELLS, slice, unit);
    AUTO_CLOSE int lock = open_lock(leaf);

    if (lock < 0)
        return -1;
    for (struct retry retry = retry_until(clock_now() + SECOND);
         flock(lock, LOCK_SH | LOCK_NB) < 0;)
        if (!retry_wait(&retry))
            return fail("the anchor of %s does not answer", unit);
    /* Without its anchor, systemd would remove a cell's cgroup whenever it has no process. */
    if (file_read_number(leaf, "cgroup.events", "populated") != 1 || access(path, W_OK) < 0)
        return fail("%s takes no cells", unit);
    *cells = TAKE(path);
    return TAKE_FD(lock);
}

static int start_and_enter(const char *slice, char **cells)
{
    AUTO_FREE char *unit = text_format(PREFIX "%08" PRIx32 ".scope", machine_random());
    AUTO_FREE char *option = text_format("--slice=%s", path_name(slice));
    AUTO_FREE char *program = tool_beside("jobcell");
    const struct scope scope = {unit, "jobcell cells", {option, program, "anchor"}};

    return systemd_start_scope(&scope) < 0 ? -1 : enter(slice, unit, cells);
}

static int enter_any(const char *slice, char **cells)
{
    AUTO_STRINGS struct strings units = {0};

    folder_list(slice, true, &units);
    STRINGS_EACH (unit, &units) {
        int lock = is_shared_scope(unit) ? enter(slice, unit, cells) : -1;

        if (lock >= 0)
            return lock;
    }
    return -1;
}

int shared_scope_enter(const char *mount, const char *caller, char **cells)
{
    AUTO_FREE char *slice = slice_of(mount, caller);
    int lock = enter_any(slice, cells);

    if (lock >= 0)
        return lock;

    /* Launches that come at once take turns, so that one scope serves them all. Any user can take
     * this lock, so it is not waited for long. */
    AUTO_CLOSE int turn = open_lock(slice);
    struct retry retry = retry_until(clock_now() + 5 * SECOND);

    while (turn >= 0 && flock(turn, LOCK_EX | LOCK_NB) < 0 && retry_wait(&retry))
        continue;
    lock = enter_any(slice, cells);
    return lock >= 0 ? lock : start_and_enter(slice, cells);
}

/* Returns the lock, which is free again. */
static int furnish(const char *scope, const char *cells)
{
    AUTO_FREE char *leaf = path_join(scope, ANCHOR_LEAF);
    AUTO_CLOSE int lock = folder_make(leaf, 0700) < 0 ? -1 : open_lock(leaf);

    if (lock < 0)
        return -1;
    if (flock(lock, LOCK_EX) < 0)
        return fail_errno("cannot lock %s", leaf);
    if (file_write_in(leaf, "cgroup.procs", "0") < 0 || cgroup_pass_controllers_on(scope) < 0 ||
        folder_make(cells, 0755) < 0 || cgroup_pass_controllers_on(cells) < 0)
        return -1;
    flock(lock, LOCK_UN);
    return TAKE_FD(lock);
}

static void pause_for(int64_t time)
{
    for (int64_t deadline = clock_now() + time; clock_now() < deadline;)
        event_wait(-1, 0, deadline);
}

/* The kernel removes no cgroup that has another beneath it. */
static bool close_if_unused(int lock, const char *cells)
{
    if (flock(lock, LOCK_EX | LOCK_NB) < 0)
        return false;
    mirror_prune(cells);

    bool is_closed = rmdir(cells) == 0 || errno == ENOENT;

    flock(lock, LOCK_UN);
    return is_closed;
}

/* It looks from time to time, so that a launch does not have to wake it. */
static void stay_while_needed(int lock, const char *cells)
{
    do
        pause_for(LINGER);
    while (!close_if_unused(lock, cells));
}

int shared_scope_anchor(void)
{
    __attribute__((cleanup(layout_free))) struct layout layout = {0};

    if (layout_read("/proc/self", &layout) < 0)
        return -1;

    const char *scope = layout.cgroups[HIERARCHY_UNIFIED];

    if (!scope || !is_shared_scope(path_name(scope)))
        return fail("an anchor is started only by jobcell itself");

    AUTO_FREE char *cells = path_join(scope, CELLS);
    AUTO_CLOSE int lock = furnish(scope, cells);

    if (lock < 0)
        return -1;
    dprintf(STDOUT_FILENO, ANCHOR_READY "\n");
    daemon_detach("jobcell-anchor", &lock, 1);
    stay_while_needed(lock, cells);
    return 0;
}
