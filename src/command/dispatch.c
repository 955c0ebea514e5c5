/* Finds the subcommand, reads its options and the config, and runs it. */
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/results/pairs.h"
#include "cell/steps/step.h"
#include "command/options.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "linux/tool.h"
#include "record/format.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Ends with NULL. */
static const struct command *const *commands;

int command_fail(int status)
{
    log_error();
    return status;
}

int command_request(const struct invocation *invocation, struct user *user, struct request *request)
{
    *request = invocation->request;
    request->is_from_session = true;
    if (pairs_check_names(&request->stage_outs, ".", false) < 0)
        return -1;
    if (!invocation->user)
        return 0;
    request->user = user;
    return user_parse(invocation->user, user) < 0 ? fail_in("--user") : 0;
}

int command_status(int undone)
{
    if (undone < 0)
        return command_fail(error_code() == EACCES ? EXIT_NOT_DONE : EXIT_USAGE);
    return undone ? EXIT_NOT_DONE : EXIT_DONE;
}

static void print_overview(FILE *out)
{
    fputs("usage: jobcell COMMAND [OPTIONS]\n\n"
          "Runs a job in a cell, and gives the node everything back when it ends.\n\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`jobcell COMMAND --help` lists a command's options.\n", out);
}

static const struct command *find_command(const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; commands[i]; i++) {
        if (text_equal(commands[i]->name, name))
            return commands[i];
        suggestion_offer(&suggestion, commands[i]->name);
    }
    error_set(0, "unknown command '%s'", name);
    if (!suggestion.best)
        error_advise("see jobcell --help");
    suggestion_advise(&suggestion, "");
    return NULL;
}

/* ID@GENERATION picks one of several cells that have had an id, and ARRAY_* is all its tasks. */
static int check_id(const struct command *command, const char *id)
{
    AUTO_CELL struct cell *cell = cell_new();
    AUTO_FREE char *node = text_copy_part(id, strcspn(id, ":"));

    if (command->takes_node && strchr(id, ':') && config_check_name(node) == 0)
        id = strchr(id, ':') + 1;
    if (command->takes_node && *id != '_' && text_equal(id + strspn(id, "0123456789"), "_*"))
        return 0;
    return format_parse_name(id, cell) == 0 || config_check_name(id) == 0 ? 0 : fail_in("id");
}

static int load_config(const struct command *command, struct invocation *invocation)
{
    if (invocation->slurm)
        return command->load_slurms_config(&invocation->config, invocation->node);
    if (command->load_config)
        return command->load_config(&invocation->config, invocation->node);
    return config_load_as_the_site(&invocation->config, invocation->node);
}

static int provide_config(const struct command *command, struct invocation *invocation)
{
    const struct config *config = &invocation->config;

    if (command->loads_config)
        return 0;
    if (load_config(command, invocation) < 0 && !(config->is_broken && command->bears_bad_config))
        return -1;
    if (config->complaints.count && !command->tells_of_config)
        log_line("%s%s", config->complaints.items[0],
                 config->is_last_good ? "; the last good settings are in force" : "");
    return 0;
}

static int invoke(const struct command *command, char **words, struct invocation *invocation)
{
    int bad_usage = command->runs_job && !command->is_queued ? EXIT_OWN_FAILURE : EXIT_USAGE;

    if (options_parse(command, words, invocation) < 0)
        return command_fail(bad_usage);
    if (invocation->help) {
        options_print_help(command);
        return EXIT_DONE;
    }
    log_set_verbose(invocation->verbose);
    if ((command->operands && !command->takes_job_ids &&
         check_id(command, invocation->operands.items[0]) < 0) ||
        provide_config(command, invocation) < 0)
        return command_fail(bad_usage);
    return command->main(invocation);
}

/* Libraries would slow every launch, so what needs them is a program of its own. */
static int hand_to(const char *name, char **words, const struct invocation *invocation)
{
    AUTO_FREE char *program = tool_beside(name);
    AUTO_STRINGS struct strings argv = strings_split(name, "");

    if (invocation->help)
        strings_add(&argv, text_copy("--help"));

    for (; *words; words++)
        strings_add(&argv, text_copy(*words));
    strings_add(&argv, NULL);
    signals_restore();
    execv(program, argv.items);
    if (errno == ENOENT)
        error_set(0, "that command needs %s: install its package, or build with its libraries",
                  program);
    else
        error_set_errno("cannot run %s, which has that command", program);
    return command_fail(EXIT_USAGE);
}

static int dispatch(char **words)
{
    struct invocation invocation = {.request = REQUEST_DEFAULTS, .uid = -1};

    for (; *words && text_has_word("-v --verbose", " ", *words); words++)
        invocation.verbose = true;
    for (; *words && text_has_word("help -h --help", " ", *words); words++)
        invocation.help = true;
    if (!*words) {
        print_overview(invocation.help ? stdout : stderr);
        return invocation.help ? EXIT_DONE : EXIT_USAGE;
    }
    if (text_equal(*words, "--version")) {
        puts("jobcell " JOBCELL_VERSION);
        return EXIT_DONE;
    }

    const struct command *command = find_command(*words);

    if (!command)
        return command_fail(EXIT_USAGE);

    if (command->program)
        return hand_to(command->program, words, &invocation);

    int status = invoke(command, words + 1, &invocation);

    options_free(command, &invocation);
    config_free(&invocation.config);
    return status;
}

int command_main(const struct command *const *table, int argc, char **argv)
{
    commands = table;
    fds_reserve_standard();
    signals_init();
    if (argc < 1 || getauxval(AT_SECURE)) {
        log_line("refusing to run setuid or with file capabilities: it obeys its caller");
        return EXIT_OWN_FAILURE;
    }

    int status = dispatch(argv + 1);

    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno != EPIPE)
        log_line("cannot write the output: %s", strerror(errno));
    return status ? status : EXIT_NOT_DONE;
}
