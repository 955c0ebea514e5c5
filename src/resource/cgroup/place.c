/* Chooses the parent of the cell's cgroup in each hierarchy. */
#include "resource/cgroup/cgroup.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "record/record.h"
#include "resource/cgroup/layout.h"
#include "resource/cgroup/mirror.h"
#include "resource/cgroup/shared_scope.h"
#include "resource/cgroup/systemd.h"
#include "resource/slots/slots.h"

#include <fnmatch.h>
#include <unistd.h>

#define A_CELL "*/jobcell-*@*"
/* Those that version 2 must have passed on. */
#define EACH_CONTROLLER(each)                                                                      \
    for (enum hierarchy each = HIERARCHY_MEMORY; (each) < HIERARCHY_DEVICES; (each)++)

static const char *const option_names[HIERARCHY_COUNT] = {[HIERARCHY_MEMORY] = "--mem",
                                                          [HIERARCHY_CPU] = "--cpus",
                                                          [HIERARCHY_PIDS] = "--pids",
                                                          [HIERARCHY_IO] =
                                                              "--io-read or --io-write"};

static bool is_required(const struct cell *cell, enum hierarchy controller)
{
    return (controller == HIERARCHY_MEMORY && cell->limits.memory) ||
           (controller == HIERARCHY_CPU && cell->limits.cpu_thousandths) ||
           (controller == HIERARCHY_PIDS && cell->limits.pids) ||
           (controller == HIERARCHY_IO && (cell->limits.read_rate || cell->limits.write_rate));
}

/* Each hierarchy costs launch time, so a cell joins only those that it has a use for. */
static bool is_wanted(const struct cell *cell, enum hierarchy hierarchy)
{
    switch (hierarchy) {
    case HIERARCHY_UNIFIED:
    case HIERARCHY_FREEZER:
        return true;
    case HIERARCHY_CPUACCT:
        return cell->cgroups.measured && !cell->cgroups.parents[HIERARCHY_UNIFIED];
    case HIERARCHY_MEMORY:
        return cell->cgroups.measured || cell->limits.memory;
    case HIERARCHY_CPUSET:
        return cell->slots.cores;
    case HIERARCHY_DEVICES:
        return slots_are_fenced(&cell->slots);
    default:
        return is_required(cell, hierarchy);
    }
}

/* Cores that a scheduler has chosen are fenced where that can be done, but are no reason for an
 * ordinary user to ask systemd for a scope. */
static bool is_worth_a_scope(const struct cell *cell, enum hierarchy controller)
{
    return is_wanted(cell, controller) && (controller != HIERARCHY_CPUSET || cell->slots.bound);
}

static bool needs_controllers(const struct cell *cell)
{
    EACH_CONTROLLER (controller)
        if (is_worth_a_scope(cell, controller))
            return true;
    return false;
}

static bool is_writable(const char *cgroup)
{
    AUTO_FREE char *procs = path_join(cgroup, "cgroup.procs");

    return access(cgroup, W_OK) == 0 && access(procs, W_OK) == 0;
}

static bool is_in(const struct layout *layout, const char *pattern)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        if (layout->cgroups[hierarchy] && fnmatch(pattern, layout->cgroups[hierarchy], 0) == 0)
            return true;
    return false;
}

static bool is_in_job(const struct cgroups *cgroups, const struct layout *layout)
{
    STRINGS_EACH (pattern, &cgroups->job_patterns)
        if (is_in(layout, pattern))
            return true;
    return false;
}

/* On version 2, a cgroup that has processes cannot hand controllers down. So the cell goes
 * beside the caller's cgroup instead of beneath it, where that escapes no limit. */
static char *unified_parent(const struct cell *cell, const struct layout *layout)
{
    const char *own = layout->cgroups[HIERARCHY_UNIFIED];
    AUTO_FREE char *above = path_parent(own);
    bool needed = false;

    EACH_CONTROLLER (controller)
        needed |= is_wanted(cell, controller) && !layout->cgroups[controller];
    if (needed && path_within(above, layout->mounts[HIERARCHY_UNIFIED]) && is_writable(above) &&
        !systemd_is_unit(own) && !is_in_job(&cell->cgroups, layout) && !mirror_has_limits(own))
        return TAKE(above);
    return text_copy(own);
}

static int enable(const char *parent, enum hierarchy controller)
{
    const char *name = controller == HIERARCHY_IO ? "io" : hierarchy_names[controller];
    AUTO_FREE char *enabled = file_read_in(parent, "cgroup.subtree_control");

    if (enabled && text_has_word(enabled, " \n", name))
        return 0;

    AUTO_FREE char *available = file_read_in(parent, "cgroup.controllers");
    AUTO_FREE char *type = file_read_in(parent, "cgroup.type"); /* the root has none */
    AUTO_FREE char *request = text_format("+%s", name);

    if (!available || !text_has_word(available, " \n", name))
        return fail("the cgroup %s has no %s controller", parent, name);
    /* For cpu and pids the kernel would agree, and turn the caller's cgroup threaded. */
    if (type && file_read_number(parent, "cgroup.procs", NULL) >= 0)
        return fail("the cgroup %s has processes, so it cannot pass the %s controller on", parent,
                    name);
    return file_write_in(parent, "cgroup.subtree_control", request);
}

static int provide(const struct cell *cell, const struct layout *layout, enum hierarchy controller)
{
    const char *own = layout->cgroups[controller];
    const char *unified = cell->cgroups.parents[HIERARCHY_UNIFIED];

    if (cell->cgroups.parents[controller])
        return 0;
    if (!own && unified)
        return enable(unified, controller);
    if (!own)
        own = layout->cgroups[HIERARCHY_UNIFIED];
    if (!own)
        return fail("no cgroup file system with the %s controller is mounted",
                    hierarchy_names[controller]);
    return fail("the cgroup %s is not delegated to this user", own);
}

static int use_configured_parent(const struct cell *cell, struct layout *layout)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        if (!layout->mounts[hierarchy])
            continue;

        AUTO_FREE char *parent =
            path_join(layout->mounts[hierarchy], cell->cgroups.configured_parent);

        if (is_writable(parent))
            text_replace(&layout->cgroups[hierarchy], TAKE(parent));
        else if (hierarchy == HIERARCHY_UNIFIED)
            return fail_errno("CgroupParent: cannot use the cgroup %s", parent);
    }
    return 0;
}

/* The cell's own cgroups are for its hooks and copies, and must not be in the way when the
 * scheduler removes the job's. */
static int stand_apart(const struct cell *cell, struct layout *layout)
{
    const char *unified = layout->mounts[HIERARCHY_UNIFIED];
    const char *freezer = layout->mounts[HIERARCHY_FREEZER];
    char *parent = text_copy_or_null(freezer);

    STRINGS_EACH (home, &cell->policies.cgroup_homes) {
        AUTO_FREE char *path = !parent && unified ? path_join(unified, home) : NULL;

        if (path && is_writable(path))
            parent = TAKE(path);
    }
    if (!parent && unified)
        parent = text_copy(unified);
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        free_pointer(&layout->cgroups[hierarchy]);
    layout->cgroups[freezer ? HIERARCHY_FREEZER : HIERARCHY_UNIFIED] = parent;
    if (!parent)
        return fail("neither cgroup v2 nor the v1 freezer is mounted");
    return cell->cgroups.configured_parent ? use_configured_parent(cell, layout) : 0;
}

static bool needs_only_tracking(const struct cell *cell)
{
    for (enum hierarchy hierarchy = HIERARCHY_MEMORY; hierarchy < HIERARCHY_COUNT; hierarchy++)
        if (is_wanted(cell, hierarchy))
            return false;
    return true;
}

static void keep_only_freezer(struct layout *layout)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        if (hierarchy != HIERARCHY_FREEZER)
            free_pointer(&layout->cgroups[hierarchy]);
}

/* A cell that may outlive its caller must not keep the caller's slice from being stopped. */
static bool may_share_scope(const struct cell *cell, const struct layout *layout)
{
    return geteuid() == 0 && !cell->namespaces.pinned && layout->cgroups[HIERARCHY_UNIFIED] &&
           !layout->cgroups[HIERARCHY_MEMORY] && !layout->cgroups[HIERARCHY_FREEZER];
}

/* Returns whether the cell has got a scope, or -1. */
static int move_to_scope(struct cell *cell, struct layout *layout, int *lock)
{
    char **unified = &layout->cgroups[HIERARCHY_UNIFIED];
    AUTO_FREE char *caller = text_copy_or_null(*unified);
    char *cells = NULL;

    if (may_share_scope(cell, layout))
        *lock = shared_scope_enter(layout->mounts[HIERARCHY_UNIFIED], caller, &cells);
    if (cells) {
        text_replace(unified, cells);
    } else if (systemd_acquire_scope(cell) < 0) {
        return 0;
    } else if (layout_read(process_folder((pid_t)cell->cgroups.anchor.pid).text, layout) < 0 ||
               systemd_settle_scope(&cell->cgroups, *unified) < 0) {
        return -1;
    }
    cell->cgroups.is_in_scope = true;
    return caller && *unified && mirror_limits(caller, unified) < 0 ? -1 : 1;
}

/* Returns whether that has settled the cell's place, or -1. */
static int place_under_systemd(struct cell *cell, struct layout *layout, int *lock)
{
    /* An ordinary user's cell with nothing to limit or measure does as well, and starts sooner, in
     * a PID namespace. */
    if (geteuid() != 0 && !needs_controllers(cell)) {
        layout_free(layout);
        return 1;
    }
    /* systemd leaves the version 1 freezer alone, so that needs no scope. */
    if (geteuid() == 0 && layout->cgroups[HIERARCHY_FREEZER] && needs_only_tracking(cell) &&
        is_writable(layout->cgroups[HIERARCHY_FREEZER])) {
        keep_only_freezer(layout);
        return 1;
    }

    int result = move_to_scope(cell, layout, lock);

    if (result == 0)
        log_trace("cell %s: no systemd scope: %s", cell->id, error_text());
    return result;
}

/* Changes `layout` from the caller's cgroups to those that the cell may go beneath. */
static int find_parents(struct cell *cell, struct layout *layout, int *lock)
{
    bool nested = is_in(layout, A_CELL) || is_in_job(&cell->cgroups, layout);
    char **unified = &layout->cgroups[HIERARCHY_UNIFIED];
    int placed = 0;

    if (cell->policies.adopts_cgroups)
        return stand_apart(cell, layout);
    if (!nested && cell->cgroups.configured_parent)
        return use_configured_parent(cell, layout);
    if (!nested && systemd_manages(*unified))
        placed = place_under_systemd(cell, layout, lock);
    if (!placed && *unified)
        text_replace(unified, unified_parent(cell, layout));
    return placed < 0 ? -1 : 0;
}

int cgroup_place(struct cell *cell, int *lock)
{
    __attribute__((cleanup(layout_free))) struct layout layout = {0};
    char **parents = cell->cgroups.parents;

    if (layout_read("/proc/self", &layout) < 0 || find_parents(cell, &layout, lock) < 0)
        return -1;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
        const char *parent = layout.cgroups[hierarchy];

        if (!parent || !is_wanted(cell, hierarchy) || !is_writable(parent))
            continue;
        parents[hierarchy] = text_copy(parent);
        if (record_note(cell, &parents[hierarchy]) < 0)
            return -1;
    }
    EACH_CONTROLLER (controller) {
        /* In a scope of its own the cell gets them all, for the sake of cells inside it. */
        if (!is_wanted(cell, controller) && !cell->cgroups.unit)
            continue;
        if (provide(cell, &layout, controller) < 0 && is_required(cell, controller)) {
            error_prefix("cannot enforce %s", option_names[controller]);
            return fail_advising("see `jobcell doctor`");
        }
    }
    return 0;
}
