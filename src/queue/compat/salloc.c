/* salloc's command is the job's own process, in its cell: on one machine there is no login node to
 * run it on. */
#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/event.h"
#include "queue/client/attached.h"
#include "queue/client/client.h"
#include "queue/compat/allocation.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/step_options.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int await_start(const char *id, int64_t patience)
{
    int64_t deadline = patience == NEVER ? NEVER : clock_now() + patience + SECOND / 2;

    for (struct retry retry = retry_until(deadline);;) {
        AUTO_STRINGS struct strings job = {0};

        if (client_read_job(id, &job) < 0)
            return -1;
        if (items_text(&job, "ended", NULL))
            return fail("Job allocation %s has been revoked", id);
        if (items_text(&job, "started", NULL))
            return 0;
        if (!retry_wait(&retry)) {
            client_ask("cancel", id, NULL, NULL);
            return fail("Unable to allocate resources: Requested nodes are busy");
        }
    }
}

/* The job lasts until it is cancelled or its time is up, and is there for `srun --jobid`. */
static int allocate_only(struct spec *spec, const struct manner *manner)
{
    strings_free(&spec->argv);
    spec->argv = strings_split("/bin/sleep infinity", " ");

    int64_t id = client_submit(spec);
    AUTO_FREE char *job = text_format("%" PRId64, id);

    if (id < 0)
        return fail_in("Job submit/allocate failed");
    if (await_start(job, manner->patience) < 0)
        return -1;
    if (manner->speaker)
        fprintf(stderr, "salloc: Granted job allocation %s\n", job);
    return 0;
}

static int check_kill_command(const struct strings *flags)
{
    const char *name = items_text(flags, "kill-command", "");
    int64_t number = SIGTERM;

    if (*name && signal_parse(name, &number) < 0)
        return fail_in("--kill-command");
    return number == SIGTERM ? 0
                             : fail("cannot honour --kill-command=%.20s: the command gets TERM, "
                                    "and then KILL; use --signal for a warning",
                                    name);
}

static int salloc(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings command = {0};
    AUTO_SPEC struct spec spec = {0};

    if (job_options_read(SALLOC, words, &flags, &command) < 0 || check_kill_command(&flags) < 0)
        return -1;

    struct manner manner = {.with_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO),
                            .passes_signals = true,
                            .speaker = flags_has(&flags, "quiet") ? NULL : "salloc",
                            .announces_grant = true};

    if (client_begin_spec(&spec) < 0 || allocation_describe(&flags, &spec) < 0 ||
        step_options_patience(&flags, &manner.patience) < 0)
        return -1;
    if (!spec.name)
        spec.name = text_copy(flags_has(&flags, "no-shell") ? "no-shell" : "interactive");
    if (flags_has(&flags, "no-shell"))
        return allocate_only(&spec, &manner);
    if (!command.count)
        strings_add(&command, text_copy(getenv("SHELL") ? getenv("SHELL") : "/bin/sh"));
    spec.argv = strings_copy(&command);
    spec.has_terminal = manner.with_terminal;
    return attached_run(&spec, &manner);
}

const struct slurm_command salloc_command = {"salloc", "[COMMAND...]", .main = salloc,
                                             .submitter = SALLOC};
