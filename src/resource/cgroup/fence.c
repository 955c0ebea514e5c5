/* Closes GPUs to a cgroup. What its parents allow decides whether that works, so the result is
 * tried out. */
#include "resource/cgroup/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "linux/device_filter.h"
#include "linux/event.h"
#include "linux/gpu.h"
#include "resource/slots/slots.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* NVIDIA's control nodes and all render nodes lie below this. */
    MINORS = 256,
    /* The inspector exits with 0, with this, or with 1 more than the place of a wrong node. */
    CANNOT_INSPECT = 255
};

static int write_rule(const char *cgroup, const char *file, const char *node, const char *access)
{
    AUTO_FREE char *rule = text_format("%s %s", node, access);

    return file_write_in(cgroup, file, rule);
}

/* For a rule that allows a whole driver, its start, such as "c 195:"; or else NULL. */
static char *driver_of(const char *rule)
{
    const char *star = strstr(rule, ":* ");

    return star ? text_copy_part(rule, (size_t)(star + 1 - rule)) : NULL;
}

/* Where version 1 has a list of what is allowed, a denial only removes a rule that is just like it.
 * So a rule for a whole driver is first made into one for each of its devices. */
static int spell_out(const char *cgroup, const char *rule, const struct strings *closed)
{
    AUTO_FREE char *driver = driver_of(rule);
    const char *access = strrchr(rule, ' ');
    bool covers_one = false;

    STRINGS_EACH (node, closed)
        covers_one |= driver && text_after(node, driver);
    if (!covers_one || !access)
        return 0;
    if (file_write_in(cgroup, "devices.deny", rule) < 0)
        return -1;
    for (int minor = 0; minor < MINORS; minor++) {
        AUTO_FREE char *node = text_format("%s%d", driver, minor);

        if (!strings_contain(closed, node) &&
            write_rule(cgroup, "devices.allow", node, access + 1) < 0)
            return -1;
    }
    return 0;
}

static int deny_on_version_1(const char *cgroup, const struct strings *closed)
{
    AUTO_FREE char *list = file_read_in(cgroup, "devices.list");
    AUTO_STRINGS struct strings rules = strings_split(list ? list : "", "\n");

    STRINGS_EACH (rule, &rules)
        if (spell_out(cgroup, rule, closed) < 0)
            return -1;
    STRINGS_EACH (node, closed)
        if (write_rule(cgroup, "devices.deny", node, "rwm") < 0)
            return -1;
    return 0;
}

static bool is_meant_to_be_closed(const char *path, const struct strings *closed)
{
    AUTO_STRINGS struct strings nodes = {0};

    gpu_add_nodes(path, &nodes);
    return nodes.count && strings_contain(closed, nodes.items[0]);
}

/* This asks the cgroup, and does not wake the driver. */
static bool is_open(const char *path)
{
    return access(path, R_OK) == 0 || access(path, W_OK) == 0;
}

static int inspect(const struct strings *paths, const struct strings *closed)
{
    for (size_t i = 0; i < paths->count; i++)
        if (is_open(paths->items[i]) == is_meant_to_be_closed(paths->items[i], closed))
            return (int)MIN(i + 1, CANNOT_INSPECT);
    return 0;
}

static pid_t start_inspector(const char *cgroup, bool is_unified, const struct strings *paths,
                             const struct strings *closed)
{
    AUTO_CLOSE int fd = is_unified ? open(cgroup, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    pid_t pid = fd >= 0 ? child_fork_into(fd) : -1;
    bool is_born_inside = pid >= 0;

    if (!is_born_inside)
        pid = child_fork();
    if (pid != 0)
        return pid;
    if (!is_born_inside && file_write_in(cgroup, is_unified ? "cgroup.procs" : "tasks", "0") < 0)
        _exit(CANNOT_INSPECT);
    _exit(inspect(paths, closed));
}

static int check_from_inside(const struct slots *slots, const char *cgroup, bool is_unified,
                             const struct strings *closed)
{
    AUTO_STRINGS struct strings paths = strings_copy(&slots->devices);

    STRINGS_EACH (path, &slots->others)
        if (is_meant_to_be_closed(path, closed))
            strings_add(&paths, text_copy(path));

    struct child inspector = {.pid = start_inspector(cgroup, is_unified, &paths, closed)};

    if (inspector.pid < 0)
        return -1;
    child_watch(&inspector);

    bool has_ended = event_wait_child(&inspector, clock_now() + MINUTE);
    size_t code = has_ended ? (size_t)child_exit_code(&inspector) : CANNOT_INSPECT;

    child_abandon(&inspector);
    if (!code)
        return 0;
    if (code == CANNOT_INSPECT || code > paths.count)
        return fail("the fence cannot be tried from inside %s", cgroup);
    if (is_meant_to_be_closed(paths.items[code - 1], closed))
        return fail("%s stays open in %s, by a rule of a cgroup above it", paths.items[code - 1],
                    cgroup);
    return fail("its own %s is closed by a cgroup above %s", paths.items[code - 1], cgroup);
}

int cgroup_fence(const struct cell *cell, const char *leaf, const char *gpus)
{
    AUTO_STRINGS struct strings closed = slots_closed_nodes(&cell->slots, gpus);
    enum hierarchy home = cgroup_home(&cell->cgroups, HIERARCHY_DEVICES);
    AUTO_FREE char *cgroup = cgroup_path(cell, home, leaf);
    bool is_unified = home == HIERARCHY_UNIFIED;

    if (!cgroup)
        return fail("neither cgroup v2 nor the v1 devices controller can be used");
    if (is_unified ? device_filter_deny(cgroup, &closed) < 0
                   : deny_on_version_1(cgroup, &closed) < 0)
        return -1;
    return check_from_inside(&cell->slots, cgroup, is_unified, &closed);
}
