#include "resource/cgroup/systemd.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/tool.h"
#include "record/record.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define PATIENCE (30 * SECOND)

bool systemd_is_unit(const char *cgroup)
{
    const char *suffix = strrchr(path_name(cgroup), '.');

    return suffix && text_has_word(".service .scope .slice", " ", suffix);
}

static bool is_delegated(const char *unit)
{
    char value = 0;

    return (getxattr(unit, "user.delegate", &value, 1) == 1 ||
            getxattr(unit, "trusted.delegate", &value, 1) == 1) &&
           value == '1';
}

bool systemd_manages(const char *cgroup)
{
    if (access("/run/systemd/system", F_OK) < 0)
        return false;
    /* A unit's own cgroup has the caller in it, and cannot pass controllers on. */
    if (!cgroup || systemd_is_unit(cgroup))
        return true;

    AUTO_FREE char *unit = text_copy(cgroup);

    while (strlen(unit) > 1 && !systemd_is_unit(unit))
        text_replace(&unit, path_parent(unit));
    return !is_delegated(unit);
}

static const char *manager(void)
{
    return geteuid() == 0 ? "--system" : "--user";
}

static _Noreturn void become_anchor(const struct scope *scope, int output)
{
    AUTO_FREE char *description = text_format("--description=%s", scope->description);
    const char *const argv[] = {"systemd-run",
                                manager(),
                                "--scope",
                                "--quiet",
                                "--collect",
                                "--unit",
                                scope->unit,
                                description,
                                "--property=Delegate=yes",
                                "--property=TasksMax=infinity",
                                scope->words[0],
                                scope->words[1],
                                scope->words[2],
                                NULL};
    struct cell *cell = scope->cell;

    /* The anchor notes itself while it still shares the life lock, so no sweep can miss it. */
    if (cell && (process_ref_of(getpid(), &cell->cgroups.anchor) < 0 ||
                 record_note(cell, &cell->cgroups.unit, &cell->cgroups.anchor) < 0))
        _exit(1);
    if (setsid() < 0 || chdir("/") < 0)
        _exit(1);
    fds_silence(STDIN_FILENO, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    tool_exec(argv);
}

int systemd_start_scope(const struct scope *scope)
{
    int ends[2];
    char said[512] = "";

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");

    AUTO_CLOSE int from_anchor = ends[0];
    pid_t pid = child_fork();

    if (pid == 0)
        become_anchor(scope, ends[1]);
    close(ends[1]);
    if (pid < 0)
        return -1;

    int64_t deadline = clock_now() + PATIENCE;
    size_t used = 0;
    ssize_t got = 0;

    while (event_wait_readable(from_anchor, deadline) &&
           (got = read(from_anchor, said + used, sizeof said - used - 1)) > 0)
        used += (size_t)got;
    if (scope->cell && record_refresh(scope->cell) < 0)
        return -1;
    if (!text_has_word(said, "\n", ANCHOR_READY))
        return fail("systemd-run: %.*s", (int)strcspn(said, "\n"), said);
    return 0;
}

int systemd_acquire_scope(struct cell *cell)
{
    static const char idle[] =
        "echo " ANCHOR_READY "; PATH=/usr/bin:/bin exec sleep infinity >&- 2>&-";
    AUTO_FREE char *unit = text_format("jobcell-%s.scope", cell->generation);
    AUTO_FREE char *description = text_format("jobcell cell %s", cell->id);

    cell->cgroups.unit = text_copy(unit);
    if (systemd_start_scope(&(struct scope){unit, description, {"/bin/sh", "-c", idle}, cell}) == 0)
        return 0;

    struct error cause = *error_current();

    process_ref_end(cell->cgroups.anchor, clock_now() + cell->kill_timeout);
    free_pointer(&cell->cgroups.unit);
    record_note(cell, &cell->cgroups.unit);
    *error_current() = cause;
    return -1;
}

/* The version 2 cgroup of the cell's own scope, or NULL. Mirrors may lie between the two. */
static char *scope_of(const struct cgroups *cgroups)
{
    AUTO_FREE char *path = text_copy_or_null(cgroups->parents[HIERARCHY_UNIFIED]);

    for (; path && cgroups->unit && strlen(path) > 1; text_replace(&path, path_parent(path)))
        if (text_equal(path_name(path), cgroups->unit))
            return TAKE(path);
    return NULL;
}

int systemd_settle_scope(const struct cgroups *cgroups, const char *scope_cgroup)
{
    if (!scope_cgroup || access(scope_cgroup, W_OK) < 0)
        return 0;

    AUTO_FREE char *leaf = path_join(scope_cgroup, ANCHOR_LEAF);
    AUTO_FREE char *pid = text_format("%d", (int)cgroups->anchor.pid);

    return folder_make(leaf, 0755) < 0 ? -1 : file_write_in(leaf, "cgroup.procs", pid);
}

int systemd_release_scope(struct cell *cell)
{
    AUTO_FREE char *scope = scope_of(&cell->cgroups);
    struct retry retry = retry_until(clock_now() + cell->kill_timeout);

    if (process_ref_end(cell->cgroups.anchor, retry.deadline) < 0)
        return -1;
    if (!cell->cgroups.unit)
        return 0;
    if (!scope) {
        /* On version 1, systemd learns late or never that a cgroup is empty. This fails if it has.
         */
        const char *const argv[] = {"systemctl", manager(), "stop", cell->cgroups.unit, NULL};
        tool_run(&(struct tool){argv, PATIENCE});
        return 0;
    }
    /* systemd removes the scope when it sees it empty. */
    while (access(scope, F_OK) == 0)
        if (!retry_wait(&retry))
            return fail_with(EBUSY, "systemd has not removed %s", cell->cgroups.unit);
    return 0;
}

int systemd_attach_self(const struct cgroups *cgroups, const char *cgroup)
{
    AUTO_FREE char *scope = scope_of(cgroups);

    if (!scope)
        return fail("the cgroup %s is not in the cell's scope", cgroup);

    AUTO_FREE char *inner = path_join("/", path_within(cgroup, scope));
    AUTO_FREE char *pid = text_format("%d", getpid());
    const char *const argv[] = {"busctl",
                                "--user",
                                "call",
                                "org.freedesktop.systemd1",
                                "/org/freedesktop/systemd1",
                                "org.freedesktop.systemd1.Manager",
                                "AttachProcessesToUnit",
                                "ssau",
                                cgroups->unit,
                                inner,
                                "1",
                                pid,
                                NULL};

    return tool_run(&(struct tool){argv, PATIENCE});
}
