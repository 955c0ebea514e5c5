#include "queue/compat/login.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "job/spec.h"
#include "linux/tool.h"
#include "queue/client/warning.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLAIN_PATH "/usr/local/bin:/usr/bin:/bin"
/* The first NUL ends whatever the profile has printed. */
#define PRINT_ENVIRONMENT "/usr/bin/env printf '\\0'; exec /usr/bin/env -0"

static struct strings plain_environment(const struct user *user)
{
    const struct passwd *account = getpwuid((uid_t)user->uid);
    struct strings variables = {0};

    items_add(&variables, "HOME", account ? account->pw_dir : "/");
    items_add(&variables, "SHELL", account && *account->pw_shell ? account->pw_shell : "/bin/sh");
    items_add(&variables, "USER", user->name);
    items_add(&variables, "LOGNAME", user->name);
    items_add(&variables, "PATH", PLAIN_PATH);
    return variables;
}

static int run_profile(const struct user *user, struct strings *variables)
{
    AUTO_STRINGS struct strings start = strings_copy(variables);
    AUTO_CLOSE int output = memfd_create("environment", MFD_CLOEXEC);
    size_t length = 0;

    if (output < 0)
        return fail_errno("cannot make a file");
    strings_add(&start, NULL);

    const struct tool shell = {.argv = (const char *const[]){items_text(variables, "SHELL", ""),
                                                             "-l", "-c", PRINT_ENVIRONMENT, NULL},
                               .patience = MINUTE,
                               .environment = (const char *const *)start.items,
                               .user = user,
                               .output_fd = output};

    if (tool_run(&shell) < 0)
        return -1;
    lseek(output, 0, SEEK_SET);

    AUTO_FREE char *bytes = file_read_fd(output, "its environment", LARGEST_SPEC, &length);
    AUTO_STRINGS struct strings printed = items_unpack(bytes, bytes ? length : 0);

    for (size_t i = 1; i < printed.count; i++)
        strings_add(variables, text_copy(printed.items[i]));
    return bytes ? 0 : -1;
}

/* The folder on our PATH whose sbatch is this program, or NULL. */
static char *folder_of_commands(void)
{
    AUTO_STRINGS struct strings folders = strings_split(getenv("PATH") ? getenv("PATH") : "", ":");
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

    STRINGS_EACH (folder, &folders) {
        AUTO_FREE char *path = path_join(folder, "sbatch");
        AUTO_FREE char *program = realpath(path, NULL);

        if (program && text_equal(program, self))
            return path_absolute(folder);
    }
    return NULL;
}

struct strings login_environment(const struct user *user)
{
    struct strings variables = plain_environment(user);
    AUTO_FREE char *commands = folder_of_commands();

    if (run_profile(user, &variables) < 0)
        print_warning("the job starts without what a login would set: %s", error_text());

    const char *path = items_text(&variables, "PATH", PLAIN_PATH);

    if (commands && !text_has_word(path, ":", commands))
        strings_add(&variables, text_format("PATH=%s:%s", commands, path));
    return variables;
}
