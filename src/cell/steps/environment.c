/* The variables that a user's command gets from its cell. */
#include "cell/steps/step.h"

#include "base/memory.h"
#include "resource/members/members.h"
#include "resource/namespace/namespace.h"
#include "resource/slots/slots.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

/* A NULL `users` removes the variable. */
static void replace_if_roots(const char *name, const char *roots, const char *users)
{
    if (!text_equal(getenv(name), roots))
        return;
    if (users)
        setenv(name, users, 1);
    else
        unsetenv(name);
}

/* What still names root, as after sudo, was chosen by nobody, and is closed to the user. */
static void introduce(const struct user *user)
{
    const struct passwd *root = getpwuid(0);
    AUTO_FREE char *runtime = text_format("/run/user/%" PRId64, user->uid);

    if (root && text_equal(getenv("HOME"), root->pw_dir)) {
        const struct passwd *account = getpwuid((uid_t)user->uid);

        setenv("HOME", account ? account->pw_dir : "/", 1);
    }
    replace_if_roots("USER", "root", user->name);
    replace_if_roots("LOGNAME", "root", user->name);
    replace_if_roots("XDG_RUNTIME_DIR", "/run/user/0", access(runtime, X_OK) == 0 ? runtime : NULL);
}

int step_set_environment(const struct cell *cell)
{
    AUTO_FREE char *tmpdir = namespace_tmpdir(cell);
    const char *mark = members_mark(cell, NULL);

    if (setenv("JOBCELL_ID", cell->id, 1) < 0 || setenv("TMPDIR", tmpdir, 1) < 0 ||
        (mark && setenv(mark, cell->name, 1) < 0))
        return fail_errno("cannot set the environment");
    if (cell->user.name && cell->user.uid != 0)
        introduce(&cell->user);
    slots_set_environment(cell);
    return 0;
}
