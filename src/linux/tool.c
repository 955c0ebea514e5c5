#include "linux/tool.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/signals.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

char *tool_find(const char *name)
{
    static const char *const folders[] = {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin",
                                          "/usr/bin",        "/sbin",          "/bin"};

    for (size_t i = 0; i < LENGTH(folders); i++) {
        AUTO_FREE char *path = *name == '/' ? text_copy(name) : path_join(folders[i], name);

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

static char *read_back(int fd)
{
    char *text =
        lseek(fd, 0, SEEK_SET) == 0 ? file_read_fd(fd, "a program's output", 64 * MIB, NULL) : NULL;

    return text ? text : text_copy("");
}

static int take_place(const struct tool *tool)
{
    const struct user *user = tool->user;

    if (user && user->uid != geteuid() && (user_join_groups(user) < 0 || user_become(user) < 0))
        return -1;
    return tool->folder && chdir(tool->folder) < 0 ? fail_errno("cannot enter %s", tool->folder)
                                                   : 0;
}

static _Noreturn void become_tool(const struct tool *tool, int output, int complaints)
{
    fds_silence(STDIN_FILENO, STDIN_FILENO);
    if (tool->input_fd)
        dup2(tool->input_fd, STDIN_FILENO);
    dup2(tool->output_fd ? tool->output_fd : output, STDOUT_FILENO);
    dup2(tool->error_fd ? tool->error_fd : complaints, STDERR_FILENO);
    if (take_place(tool) < 0) {
        fputs(error_text(), stderr);
        _exit(126);
    }
    if (!tool->register_self) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    } else if (setsid() < 0 || chdir("/") < 0 || tool->register_self(tool->context) < 0) {
        fputs(error_text(), stderr);
        _exit(126);
    }
    if (tool->environment)
        clearenv();
    for (const char *const *variable = tool->environment; variable && *variable; variable++)
        putenv(text_copy(*variable));
    tool_exec(tool->argv);
}

int tool_start(const struct tool *tool, struct tool_process *process)
{
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    AUTO_CLOSE int complaints = memfd_create("complaints", MFD_CLOEXEC);

    if (output < 0 || complaints < 0)
        return fail_errno("cannot run %s", tool->argv[0]);

    pid_t pid = child_fork();

    if (pid < 0)
        return -1;
    if (pid == 0)
        become_tool(tool, output, complaints);
    process->child = (struct child){.pid = pid};
    process->deadline = tool->patience == NEVER ? NEVER : clock_now() + tool->patience;
    process->output = TAKE_FD(output);
    process->complaints = TAKE_FD(complaints);
    child_watch(&process->child);
    return 0;
}

int tool_finish(const struct tool *tool, struct tool_process *process)
{
    const char *name = tool->argv[0];
    struct child *child = &process->child;
    AUTO_CLOSE int output = process->output;
    AUTO_CLOSE int complaints = process->complaints;
    bool ended = event_wait_child(child, process->deadline);

    if (tool->register_self)
        child_forget(child);
    else
        child_abandon(child);
    if (!ended)
        return fail_with(ETIMEDOUT, "%s did not finish within %s", name,
                         duration_format(tool->patience).text);
    if (child->status != 0) {
        AUTO_FREE char *text = read_back(complaints);
        AUTO_STRINGS struct strings words = strings_split(text, " \t\n");
        AUTO_FREE char *line = strings_join(&words, " ");
        return fail("%s failed with status %d%s%s", name, child_exit_code(child), *line ? ": " : "",
                    line);
    }
    if (tool->output)
        *tool->output = read_back(output);
    return 0;
}

void tool_abandon(struct tool_process *process)
{
    child_abandon(&process->child);
    close_fd(&process->output);
    close_fd(&process->complaints);
}

int tool_run(const struct tool *tool)
{
    struct tool_process process;

    return tool_start(tool, &process) < 0 ? -1 : tool_finish(tool, &process);
}

char *tool_beside(const char *name)
{
    char self[PATH_MAX] = "";

    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return text_copy(name);

    AUTO_FREE char *folder = path_parent(self);

    return path_join(folder, name);
}
