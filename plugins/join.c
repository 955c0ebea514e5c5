#include "plugins/join.h"

#include "base/items.h"
#include "base/memory.h"
#include "linux/project.h"
#include "slurm/shortcut.h"

#include <fcntl.h>
#include <sched.h>
#include <slurm/spank.h>
#include <stdlib.h>

/* Another plugin may have started a thread, and one that shares its root cannot move. */
static int enter(int namespace_fd)
{
    return unshare(CLONE_FS) < 0 ? -1 : setns(namespace_fd, 0);
}

static int enter_pinned(const char *pin)
{
    AUTO_CLOSE int fd = open(pin, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? -1 : enter(fd);
}

static int complain(const struct call *call)
{
    slurm_error("jobcell: cell %u: cannot enter it: %m", call->job);
    return -1;
}

static int join_through_helper(const struct call *call)
{
    int namespaces[MOST_FDS];
    int verdict = helper_ask(call, namespaces);
    int result = 0;

    if (verdict < 0)
        return -1;
    for (size_t i = 0; i < MOST_FDS; i++) {
        if (result == 0 && namespaces[i] >= 0 && enter(namespaces[i]) < 0)
            result = complain(call);
        close_fd(&namespaces[i]);
    }
    if (result == 0 && verdict == MESSAGE_DONE_CONFINED && project_confine() < 0)
        return complain(call);
    return result;
}

static bool answers(const struct shortcut *shortcut, const struct call *call)
{
    bool brings_options =
        getenv(PARTS_VARIABLE) || items_text(&call->variables, PARTS_VARIABLE, NULL);

    if (brings_options && !shortcut->has_options)
        return false;
    return shortcut->is_for_tasks || !text_equal(call->verb, "task");
}

int join_cell(const struct call *call)
{
    AUTO_FREE char *job = text_format("%u", call->job);
    AUTO_SHORTCUT struct shortcut shortcut = {0};

    if (!shortcut_find(node_name(), job, &shortcut) || !answers(&shortcut, call))
        return join_through_helper(call);
    if (text_equal(call->verb, "stepd"))
        return 0;
    /* If somebody has unmounted the pin, the helper finds the namespace, or makes another. */
    if (enter_pinned(shortcut.mounts) < 0)
        return join_through_helper(call);
    if ((shortcut.ipc && enter_pinned(shortcut.ipc) < 0) ||
        (shortcut.is_confined && project_confine() < 0))
        return complain(call);
    if (call->tmpdir)
        text_replace(call->tmpdir, TAKE(shortcut.tmpdir));
    return 0;
}
