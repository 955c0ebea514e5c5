#include "cell/survey.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"

struct listing {
    bool as_json;
    bool begun;
    struct json json;
};

/* Not before the state folder has proved usable, so that an error leaves no half document. */
static void begin(struct listing *listing)
{
    if (listing->begun)
        return;
    listing->begun = true;
    if (listing->as_json)
        json_open(&listing->json, NULL, '[');
    else
        describe_table_head();
}

static void print_cell(struct cell *cell, enum cell_state state, void *context)
{
    struct listing *listing = context;

    begin(listing);
    if (listing->as_json)
        describe_json(&listing->json, cell, state);
    else
        describe_table_row(cell, state);
}

static int list(const struct invocation *invocation)
{
    struct listing listing = {.as_json = invocation->json, .json.out = stdout};
    const struct survey survey = {.with_orphans = true, .visit = print_cell, .context = &listing};
    int unreadable = survey_cells(&invocation->config, &survey);

    if (unreadable < 0)
        return command_fail(EXIT_USAGE);
    begin(&listing);
    if (listing.as_json)
        json_close(&listing.json, ']');
    return EXIT_DONE;
}

const struct command list_command = {
    .name = "list",
    .synopsis = "[--json]",
    .summary = "List this node's cells",
    .options = {json_options},
    .main = list,
};
