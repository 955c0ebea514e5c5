#include "cell/overseer.h"
#include "cell/survey.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"

static void print_if_troubled(struct cell *cell, enum cell_state state, void *context)
{
    int *troubled = context;

    if (state == CELL_DEAD || state == CELL_STUCK) {
        describe_trouble(cell, state);
        ++*troubled;
    }
}

static void print_problem(const struct cell *cell, const char *problem, void *context)
{
    print_line("cell %s: %s", cell->id, problem);
    ++*(int *)context;
}

int check_cells(const struct invocation *invocation)
{
    int troubled = 0;
    const struct survey survey = {
        .with_orphans = true, .visit = print_if_troubled, .context = &troubled};
    int unreadable = survey_cells(&invocation->config, &survey);

    overseers_watch(&invocation->config, &(struct watch){false, print_problem, &troubled});
    return command_status(unreadable < 0 ? -1 : unreadable + troubled);
}

const struct command check_command = {
    .name = "check",
    .synopsis = "",
    .summary = "Exit 1, with a list, if a cell is dead or stuck; change nothing",
    .main = check_cells,
};
