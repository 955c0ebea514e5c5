#include "queue/tasks/task_hooks.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/signals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_OUTPUT (1 << 20)

static int run(const char *program, const char *context, int output)
{
    int status = 0;
    pid_t pid = fork();

    if (pid == 0) {
        dup2(output, STDOUT_FILENO);
        setenv("SLURM_SCRIPT_CONTEXT", context, 1);
        signals_reset();
        execl(program, program, NULL);
        _exit(127);
    }
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return fail_errno("cannot run %s", program);
    return status ? fail("%s failed, or cannot be run", program) : 0;
}

static const char *after_word(const char *line, const char *word)
{
    const char *rest = text_after(line + strspn(line, " \t"), word);

    return rest ? rest + strspn(rest, " \t") : NULL;
}

static void obey(const char *line)
{
    const char *setting = after_word(line, "export ");
    const char *unwanted = after_word(line, "unset ");
    const char *text = after_word(line, "print ");

    if (setting && strchr(setting, '=')) {
        AUTO_FREE char *name = text_copy_part(setting, strcspn(setting, " \t="));

        setenv(name, strchr(setting, '=') + 1, 1);
    } else if (unwanted) {
        AUTO_FREE char *name = text_copy_part(unwanted, strcspn(unwanted, " \t"));

        unsetenv(name);
    } else if (text) {
        dprintf(STDOUT_FILENO, "%s\n", text);
    }
}

int task_prolog_run(const char *program)
{
    if (!program || text_equal(program, "none"))
        return 0;

    AUTO_CLOSE int output = memfd_create("task-prolog", MFD_CLOEXEC);

    if (output < 0)
        return fail_errno("--task-prolog");
    if (run(program, "prolog_task", output) < 0)
        return fail_in("--task-prolog");
    lseek(output, 0, SEEK_SET);

    AUTO_FREE char *said = file_read_fd(output, "what --task-prolog printed", MOST_OUTPUT, NULL);
    AUTO_STRINGS struct strings lines = strings_split(said ? said : "", "\r\n");

    STRINGS_EACH (line, &lines)
        obey(line);
    return said ? 0 : -1;
}

int task_epilog_run(const char *program)
{
    return run(program, "epilog_task", STDOUT_FILENO) < 0 ? fail_in("--task-epilog") : 0;
}
