/* In a job, srun runs a step. Outside, it submits itself as an attached job, in which it does. */
#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/signals.h"
#include "queue/client/attached.h"
#include "queue/client/client.h"
#include "queue/compat/allocation.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/step_options.h"
#include "queue/compat/test_only.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int queue_self(const struct strings *flags, char **words, const char *command)
{
    AUTO_SPEC struct spec spec = {0};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    struct manner manner = {.with_terminal = flags_has(flags, "pty"),
                            .passes_signals = true,
                            .speaker = flags_has(flags, "quiet") ? NULL : "srun"};

    if (!self || client_begin_spec(&spec) < 0 || allocation_describe(flags, &spec) < 0 ||
        step_options_patience(flags, &manner.patience) < 0)
        return -1;
    strings_add(&spec.argv, TAKE(self));
    strings_add(&spec.argv, text_copy("srun"));
    for (; *words; words++)
        strings_add(&spec.argv, text_copy(*words));
    items_add(&spec.request.environment, QUEUED_SRUN_VARIABLE, "1");
    if (!spec.name)
        spec.name = text_copy(path_name(command));
    return flags_has(flags, "test-only") ? test_only(&spec) : attached_run(&spec, &manner);
}

/* --prolog and --epilog get the step's command as their arguments. Their failure changes nothing.
 */
static void run_hook(const struct strings *flags, const char *option, const struct strings *command)
{
    const char *program = items_text(flags, option, "none");
    pid_t pid = text_equal(program, "none") ? -1 : fork();

    if (pid == 0) {
        struct strings words = strings_split(program, "");

        STRINGS_EACH (word, command)
            strings_add(&words, word);
        strings_add(&words, NULL);
        signals_restore();
        execvp(program, words.items);
        fprintf(stderr, "srun: error: --%s: cannot run it: %m\n", option);
        _exit(1);
    }
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

static int run_in_job(const struct strings *flags, const struct strings *command)
{
    run_hook(flags, "prolog", command);

    int status = step_options_run(flags, command, "srun");
    const struct error cause = *error_current();

    run_hook(flags, "epilog", command);
    *error_current() = cause;
    return status;
}

static int srun(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings command = {0};

    if (job_options_read(SRUN, words, &flags, &command) < 0)
        return -1;
    if (text_equal(items_text(&flags, "mpi", NULL), "list"))
        return step_options_list_mpi();
    if (!command.count)
        return fail("No command given to execute.");
    if (strings_contain(&command, ":"))
        return fail(
            "cannot honour a heterogeneous step; use --multi-prog, or an srun for each part");
    if (step_options_check(&flags) < 0)
        return -1;
    if (flags_has(&flags, "jobid") && flags_has(&flags, "test-only"))
        return fail("cannot honour --test-only for a step; use --immediate");
    if (flags_has(&flags, "jobid"))
        return run_in_job(&flags, &command);
    return queue_self(&flags, words, command.items[0]);
}

const struct slurm_command srun_command = {"srun", "COMMAND...", .main = srun, .submitter = SRUN};
