#include "cell/survey.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"

struct showing {
    bool as_json;
    bool found;
};

/* The cell that has the id now comes first, before earlier runs that are not yet gone. */
static void print_first(struct cell *cell, enum cell_state state, void *context)
{
    struct showing *showing = context;

    if (showing->found)
        return;
    showing->found = true;
    if (showing->as_json)
        describe_json(&(struct json){.out = stdout}, cell, state);
    else
        describe_fully(cell, state);
}

static int show(const struct invocation *invocation)
{
    struct showing showing = {.as_json = invocation->json};
    struct survey survey = {
        .id = invocation->operands.items[0], .visit = print_first, .context = &showing};

    if (survey_cells(&invocation->config, &survey) < 0)
        return command_fail(EXIT_USAGE);
    if (!showing.found) {
        survey.with_orphans = survey.quiet = true;
        survey_cells(&invocation->config, &survey);
    }
    if (showing.found)
        return EXIT_DONE;
    error_set(ENOENT, "there is no cell %s", survey.id);
    return command_fail(EXIT_NOT_DONE);
}

const struct command show_command = {
    .name = "show",
    .synopsis = "ID [--json]",
    .summary = "Show one cell, and what holds it if it is stuck",
    .options = {json_options},
    .operands = 1,
    .main = show,
};
