#include "base/memory.h"
#include "cell/fitness.h"
#include "cell/holdings.h"
#include "cell/overseer.h"
#include "cell/survey.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"
#include "record/bulletin.h"
#include "slurm/settings.h"

static void print_if_troubled(struct cell *cell, enum cell_state state, void *context)
{
    int *troubled = context;

    if (state == CELL_DEAD || state == CELL_STUCK) {
        describe_trouble(cell, state);
        ++*troubled;
    }
}

static void print_problem(const char *id, const char *problem, void *context)
{
    print_line("cell %s: %s", id, problem);
    ++*(int *)context;
}

int check_cells(const struct invocation *invocation)
{
    int troubled = 0;
    const struct survey survey = {
        .with_orphans = true, .visit = print_if_troubled, .context = &troubled};
    int unreadable = survey_cells(&invocation->config, &survey);
    const struct error cause = *error_current();

    overseers_watch(&invocation->config, &(struct watch){false, print_problem, &troubled});
    *error_current() = cause;
    return command_status(unreadable < 0 ? -1 : unreadable + troubled);
}

/* Returns how many problems it has printed. */
static int check_node(const struct config *config)
{
    AUTO_FREE char *fault = bulletin_fault(config);
    const char *consequence = config->is_last_good ? "; the last good settings are in force" : "";

    STRINGS_EACH (complaint, &config->complaints)
        print_line("config: %s%s", complaint, consequence);
    if (fitness_check(config) < 0)
        text_replace(&fault, text_copy(error_text()));
    if (fault)
        print_line("node %s takes no jobs: %s", config->node, fault);
    return (int)config->complaints.count + (fault != NULL);
}

/* It is no problem, until it leaves too little room. */
static void tell_of_held_scratch(const struct config *config)
{
    const struct held_total total = holdings_add_up(config);
    AUTO_FREE char *sentence = holdings_describe(&total);

    if (total.cells)
        print_line("%s", sentence);
}

static int check(const struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    int status = config->is_broken ? EXIT_USAGE : check_cells(invocation);
    int problems = check_node(config);

    tell_of_held_scratch(config);
    return status == EXIT_DONE && problems ? EXIT_NOT_DONE : status;
}

static int load_config(struct config *config, const char *node)
{
    return slurm_config_load_as_noted(config, node, SCRUTINY_VALIDATE);
}

const struct command check_command = {
    .name = "check",
    .synopsis = "",
    .summary = "Exit 1, with a list, if a cell or the node is in trouble; change nothing",
    .bears_bad_config = true,
    .tells_of_config = true,
    .load_config = load_config,
    .main = check,
};
