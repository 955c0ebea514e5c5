#include "cell/hooks.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/script_variables.h"
#include "cell/steps/step.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "linux/trust.h"
#include "record/record.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define INIT_SCRIPT_TIMEOUT (10 * SECOND)

static const struct {
    const char *name;
    bool users;
    bool on_host;
    enum hook_kind undone_by; /* 0 for none */
} kinds[HOOK_COUNT] = {
    [HOOK_INIT] = {"InitScript", .on_host = true},
    [HOOK_CLONE] = {"CloneNSScript", .on_host = true, .undone_by = HOOK_CLONE_EPILOG},
    [HOOK_PROLOG] = {"Prolog", .undone_by = HOOK_EPILOG},
    [HOOK_USER_PROLOG] = {"prolog", .users = true, .undone_by = HOOK_USER_EPILOG},
    [HOOK_USER_EPILOG] = {"epilog", .users = true},
    [HOOK_EPILOG] = {"Epilog"},
    [HOOK_CLONE_EPILOG] = {"CloneNSEpilog", .on_host = true},
};

int hooks_resolve(struct cell *cell, const struct config *config, const struct request *request)
{
    const char *prolog = request->prolog;
    const char *epilog = request->epilog;
    const struct {
        const char *command;
        int64_t timeout;
    } wanted[HOOK_COUNT] = {
        [HOOK_INIT] = {config->init_script, INIT_SCRIPT_TIMEOUT},
        [HOOK_CLONE] = {config->clone_script, config->clone_script_wait},
        [HOOK_PROLOG] = {config->prolog, config->hook_timeout},
        [HOOK_USER_PROLOG] = {prolog, config->hook_timeout},
        [HOOK_USER_EPILOG] = {epilog, config->hook_timeout},
        [HOOK_EPILOG] = {config->epilog, config->hook_timeout},
        [HOOK_CLONE_EPILOG] = {config->clone_epilog, config->clone_epilog_wait},
    };

    for (enum hook_kind kind = 0; kind < HOOK_COUNT; kind++) {
        struct hook *hook = &cell->hooks.of[kind];

        if (!wanted[kind].command)
            continue;
        hook->timeout = wanted[kind].timeout ? wanted[kind].timeout : config->hook_timeout;
        cell->namespaces.pinned = true;
        if (kinds[kind].users)
            hook->command = text_copy(wanted[kind].command);
        else if (trust_program(wanted[kind].command, &hook->command) < 0)
            return fail_in("%s", kinds[kind].name);
    }
    /* A sweep may be the one to run them, and its own environment is not the user's to see. */
    if (prolog || epilog)
        cell->hooks.environment = strings_copy(&request->environment);
    for (char **variable = environ; (prolog || epilog) && !request->environment.count && *variable;
         variable++)
        strings_add(&cell->hooks.environment, text_copy(*variable));
    script_variables_remember(cell);
    return 0;
}

/* The context of a hook's step. */
struct call {
    const char *command;
    bool unattended;
};

static void leave_the_caller(void)
{
    setsid();
    fds_silence(STDIN_FILENO, STDIN_FILENO);
    signals_reset();
}

static int run_users_command(const struct cell *cell, const struct step *step)
{
    const struct call *call = step->context;

    clearenv();
    STRINGS_EACH (variable, &cell->hooks.environment)
        putenv(variable);
    script_variables_tell_outcome(&cell->account);
    leave_the_caller();
    if (call->unattended && cell_is_for_other_user(cell))
        fds_silence(STDOUT_FILENO, STDERR_FILENO);
    if (step_set_environment(cell) == 0) {
        execl("/bin/sh", "sh", "-c", call->command, NULL);
        error_set_errno("cannot run /bin/sh");
    }
    log_error();
    return EXIT_CANNOT_RUN;
}

/* Inside the cell a private folder is the job's, so a script that is in one on the host is
 * reached through our parent, which stays there. */
static char *script_path(const struct cell *cell, const struct step *step)
{
    const char *path = ((const struct call *)step->context)->command;

    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        if (step->stays_on_host || !cell->namespaces.mount || !path_within(path, dir))
            continue;
        if (!cell->namespaces.pid && !cell->namespaces.has_user)
            return text_format("/proc/%d/root%s", getppid(), path);
        error_set(0, "cannot run %s: %s is private in the cell", path, dir);
        return NULL;
    }
    return text_copy(path);
}

static int run_script(const struct cell *cell, const struct step *step)
{
    const struct call *call = step->context;
    AUTO_FREE char *path = script_path(cell, step);

    script_variables_set(cell);
    leave_the_caller();
    umask(022);
    /* Standard output is the job's. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (path && chdir("/") == 0) {
        execl(path, path, NULL);
        error_set_errno("cannot run %s", call->command);
    }
    log_error();
    return EXIT_CANNOT_RUN;
}

static int await(const struct cell *cell, enum hook_kind kind, const struct step *step)
{
    int64_t timeout = cell->hooks.of[kind].timeout;
    int64_t deadline = clock_now() + timeout;

    while (!step->child->ended) {
        if (!step->part_of_teardown && event_interrupted())
            return fail("the %s was cancelled", kinds[kind].name);
        if (clock_now() >= deadline)
            return fail("the %s did not finish within %s", kinds[kind].name,
                        duration_format(timeout).text);
        event_wait(-1, 0, deadline);
    }
    if (step->child->status != 0)
        return fail("the %s failed with status %d", kinds[kind].name, child_exit_code(step->child));
    return 0;
}

static int run_hook(struct cell *cell, enum hook_kind kind, bool unattended)
{
    const struct call call = {cell->hooks.of[kind].command, unattended};
    struct child child = {0};
    struct step step = {
        .leaf = kinds[kind].users ? kinds[kind].name : ASIDE,
        .body = kinds[kind].users ? run_users_command : run_script,
        .context = &call,
        .child = &child,
        .part_of_teardown = kind >= HOOK_USER_EPILOG,
        .keeps_rights = !kinds[kind].users,
        .stays_on_host = kinds[kind].on_host,
    };

    if (kinds[kind].users)
        step.work_dir = cell->start_dir ? cell->start_dir : "";
    log_trace("cell %s: running the %s", cell->id, kinds[kind].name);
    if (step_spawn(cell, &step) < 0)
        return fail_in("cannot start the %s", kinds[kind].name);
    step_release(&step);

    int result = await(cell, kind, &step);
    struct error cause = *error_current();

    child_abandon(&child);
    if (members_kill(cell, step.leaf, clock_now() + cell->kill_timeout) < 0 && result == 0)
        result = fail_in("the %s", kinds[kind].name);
    else
        *error_current() = cause;
    step_close(cell, &step);
    return result;
}

int hook_begin(struct cell *cell, enum hook_kind prolog)
{
    struct hook *epilog = &cell->hooks.of[kinds[prolog].undone_by];

    if (kinds[prolog].undone_by && epilog->command) {
        epilog->due = true;
        if (record_note(cell, &epilog->due) < 0)
            return -1;
    }
    if (!cell->hooks.of[prolog].command || run_hook(cell, prolog, false) == 0)
        return 0;
    if (kinds[prolog].users)
        return fail_blaming(BLAME_USER);
    error_advise("it is %s", cell->hooks.of[prolog].command);
    return fail_blaming(BLAME_HOOK);
}

void hook_end(struct cell *cell, enum hook_kind epilog, const struct teardown *teardown)
{
    struct hook *hook = &cell->hooks.of[epilog];

    if (!hook->due)
        return;
    if (run_hook(cell, epilog, teardown->unattended) < 0)
        log_line("cell %s: %s", cell->id, error_text());
    hook->due = false;
    record_note(cell, &hook->due);
}

static int run_init_script(struct cell *cell)
{
    return hook_begin(cell, HOOK_INIT);
}

static int run_clone_script(struct cell *cell)
{
    return hook_begin(cell, HOOK_CLONE);
}

static int run_clone_epilog(struct cell *cell, const struct teardown *teardown)
{
    hook_end(cell, HOOK_CLONE_EPILOG, teardown);
    return 0;
}

const struct resource before_namespaces_resource = {NULL, run_init_script, NULL};
const struct resource after_namespaces_resource = {NULL, run_clone_script, run_clone_epilog};
