#include "base/log.h"
#include "base/memory.h"
#include "cell/survey.h"
#include "metrics/commands/commands.h"
#include "metrics/page/page.h"
#include "record/history.h"

#include <errno.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("output", VALUE_TEXT, output), .argument = "FILE",
     .help = "where to (default: standard output, or from a terminal jobcell-ID.html)"},
    {0},
};

struct search {
    const struct config *config;
    const char *name;
    char *page;
};

static void draw(struct search *search, struct cell *cell, const char *state)
{
    AUTO_SAMPLES struct samples samples = samples_load(search->config, cell);
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&search->page, &length));

    page_write(out, cell, state, &samples);
    fclose(out);
}

static void draw_present(struct cell *cell, enum cell_state state, void *context)
{
    struct search *search = context;

    if (!search->page)
        draw(search, cell, cell_state_name(state));
}

static bool draw_past(struct cell *cell, void *context)
{
    struct search *search = context;

    if (cell_is_called(cell, search->name))
        draw(search, cell, NULL);
    return !search->page;
}

static int save(const char *path, const char *page)
{
    FILE *out = fopen(path, "we");

    if (!out || (fputs(page, out) < 0) + (fclose(out) != 0))
        return fail_errno("cannot write %s", path);
    return 0;
}

static int report(const struct invocation *invocation)
{
    struct search search = {&invocation->config, invocation->operands.items[0]};
    const struct survey survey = {.id = search.name, .visit = draw_present, .context = &search};

    if (survey_cells(search.config, &survey) < 0 ||
        (!search.page && history_each(search.config, draw_past, &search) < 0))
        return command_status(-1);

    AUTO_FREE char *page = search.page;
    AUTO_FREE char *usual = text_format("jobcell-%s.html", search.name);

    if (!page) {
        error_set(ENOENT, "there is no cell %s, here or in `jobcell history`", search.name);
        return command_fail(EXIT_NOT_DONE);
    }
    if (!invocation->output && !isatty(STDOUT_FILENO))
        return fputs(page, stdout) < 0;
    if (save(invocation->output ? invocation->output : usual, page) < 0)
        return command_fail(EXIT_NOT_DONE);
    if (!invocation->output)
        print_line("%s", usual);
    return EXIT_DONE;
}

const struct command report_command = {
    .name = "report",
    .synopsis = "ID [--output FILE]",
    .summary = "Write an HTML page with one cell's usage over time",
    .options = {options},
    .operands = 1,
    .main = report,
};
