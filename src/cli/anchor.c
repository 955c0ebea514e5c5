/* What a launch runs, through systemd-run, in a new scope for cells to share. */
#include "cli/commands.h"
#include "resource/cgroup/shared_scope.h"

static int anchor(const struct invocation *invocation)
{
    (void)invocation;
    return shared_scope_anchor() < 0 ? command_fail(EXIT_NOT_DONE) : EXIT_DONE;
}

const struct command anchor_command = {
    .name = "anchor",
    .synopsis = "",
    .summary = "Keep a systemd scope for cells to share; not for use by hand",
    .loads_config = true,
    .main = anchor,
};
