#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/accounting/report.h"
#include "cell/steps/step.h"
#include "cell/supervisor/front.h"
#include "cli/commands.h"
#include "command/options.h"
#include "resource/namespace/passage.h"
#include <string.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("id", VALUE_TEXT, request.id), .check = config_check_name, .argument = "ID",
     .help = "the cell's name (default: a random one)"},
    {OPTION("report", VALUE_TEXT, report), .argument = "FILE",
     .help = "write the outcome and the usage there, as JSON"},
    {0},
};

/* In the cell. What was staged in or passed through is there by now, and so is its folder. */
static bool is_only_the_cells(const struct cell *cell, const char *tidy)
{
    STRINGS_EACH (required, &cell->namespaces.required)
        if (path_within(tidy, required))
            return false;
    if (cell->namespaces.work_dir && path_within(tidy, cell->namespaces.work_dir))
        return false;
    return passage_is_needed(&cell->namespaces, tidy) && access(tidy, F_OK) < 0;
}

/* Returns whether it has. */
static bool warn_if_private(const struct cell *cell, const char *path)
{
    AUTO_FREE char *tidy = path_tidy(path);

    if (strings_contain(&cell->namespaces.dirs, tidy))
        log_line("the job's %s is not the host's, and is emptied when the job ends; "
                 "--pass-through keeps a path in it in reach",
                 tidy);
    else if (is_only_the_cells(cell, tidy))
        log_line("the job's %s is not the host's, and goes when the job ends; "
                 "--pass-through %s keeps it in reach (a new folder needs a / at its end)",
                 path, path);
    else
        return false;
    return true;
}

/* A path may follow an option's name, as in -o/tmp/x and of=/tmp/x, or be in a line for a shell. */
static bool warn_of_word(const struct cell *cell, const char *word)
{
    AUTO_STRINGS struct strings parts = {0};

    if (*word == '/')
        return warn_if_private(cell, word);
    parts = strings_split(word, " \t\n<>|&;()'\"");
    STRINGS_EACH (part, &parts) {
        const char *path = strchr(part, '/');

        if (path && (path == part || path[-1] == '=' || (path == part + 2 && *part == '-')) &&
            warn_if_private(cell, path))
            return true;
    }
    return false;
}

static void warn_of_private_paths(const struct cell *cell, char *const *words)
{
    if (cell->start_dir && strings_contain(&cell->namespaces.dirs, cell->start_dir)) {
        log_line("the working directory %s is private to the job, and is emptied at its end; "
                 "start from a folder in it to keep that",
                 cell->start_dir);
        return;
    }
    for (words++; *words; words++)
        if (warn_of_word(cell, *words))
            return;
}

static int be_command(const struct cell *cell, const struct step *step)
{
    /* Whoever stages out knows that the folders are private. */
    if (cell->namespaces.mount && !cell->staging.outs.count && isatty(STDERR_FILENO))
        warn_of_private_paths(cell, step->context);
    return step_exec(cell, step);
}

static int run(const struct invocation *invocation)
{
    AUTO_USER struct user user = {0};
    AUTO_CLOSE int report_fd = -1;
    struct request request;
    bool refused = command_request(invocation, &user, &request) < 0;
    struct error refusal = *error_current();

    /* A refusal goes into the report too. */
    if (invocation->report &&
        (report_fd = report_open(invocation->report, refused ? NULL : request.user)) < 0)
        return command_fail(EXIT_OWN_FAILURE);
    if (refused) {
        *error_current() = refusal;
        return report_refusal(report_fd, NULL, NULL);
    }
    request.measured = invocation->report;
    if (!request.title)
        request.title = basename(*invocation->job);
    return front_run(&request, &invocation->config, be_command, invocation->job, report_fd);
}

const struct command run_command = {
    .name = "run",
    .synopsis = "[OPTIONS] [--] COMMAND [ARG...]",
    .summary = "Run a command in a cell of its own",
    .options = {cell_options, options},
    .runs_job = true,
    .load_config = config_load_with_sites_name,
    .main = run,
};
