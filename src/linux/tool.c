#include "linux/tool.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/signals.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

char *tool_find(const char *name)
{
    static const char *const folders[] = {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin",
                                          "/usr/bin",        "/sbin",          "/bin"};

    for (size_t i = 0; i < LENGTH(folders); i++) {
        AUTO_FREE char *path = path_join(folders[i], name);

        if (access(path, X_OK) == 0)
            return TAKE(path);
    }
    error_set(ENOENT, "the program %s is not installed", name);
    return NULL;
}

void tool_exec(const char *const *argv)
{
    AUTO_FREE char *path = tool_find(argv[0]);
    union {
        const char *const *given;
        char *const *for_exec;
    } arguments = {argv};

    fds_close_except(NULL, 0);
    signals_reset();
    if (path) {
        execv(path, arguments.for_exec);
        error_set_errno("cannot run %s", path);
    }
    fputs(error_text(), stderr);
    _exit(127);
}

static char *read_as_one_line(int fd)
{
    AUTO_FREE char *text = NULL;

    if (lseek(fd, 0, SEEK_SET) == 0)
        text = file_read_fd(fd, "a program's output", MIB, NULL);

    AUTO_STRINGS struct strings words = strings_split(text ? text : "", " \t\n");

    return strings_join(&words, " ");
}

int tool_run(const char *const *argv, int64_t patience, char **output)
{
    AUTO_CLOSE int capture = memfd_create("output", MFD_CLOEXEC);

    if (capture < 0)
        return fail_errno("cannot run %s", argv[0]);

    struct child child = {.pid = child_fork()};

    if (child.pid < 0)
        return -1;
    if (child.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        fds_silence(STDIN_FILENO, STDIN_FILENO);
        dup2(capture, STDOUT_FILENO);
        dup2(capture, STDERR_FILENO);
        tool_exec(argv);
    }
    child_watch(&child);
    bool ended = event_wait_child(&child, clock_now() + patience);

    child_abandon(&child);
    if (!ended)
        return fail_with(ETIMEDOUT, "%s did not finish within %s", argv[0],
                         duration_format(patience).text);

    AUTO_FREE char *printed = read_as_one_line(capture);

    if (child.status != 0)
        return fail("%s failed with status %d: %s", argv[0], child_exit_code(&child), printed);
    if (output)
        *output = TAKE(printed);
    return 0;
}
