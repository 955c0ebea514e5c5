#include "base/log.h"
#include "base/memory.h"
#include "metrics/commands/commands.h"
#include "metrics/disclosure.h"
#include "metrics/page/page.h"
#include "metrics/past.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("output", VALUE_TEXT, output), .argument = "FILE",
     .help = "where to (default: standard output, or from a terminal jobcell-ID.html)"},
    {0},
};

struct drawing {
    const struct config *config;
    char *page;
};

static char *draw(const struct cell *cell, const char *state, const struct samples *samples)
{
    char *page = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&page, &length));

    page_write(out, cell, state, samples);
    fclose(out);
    return page;
}

static void draw_own(struct cell *cell, const char *state, void *context)
{
    struct drawing *drawing = context;
    AUTO_SAMPLES struct samples samples = samples_load(drawing->config->data_dir, cell);

    drawing->page = draw(cell, state, &samples);
}

/* An id of digits is a job's before it is that of a cell of one's own. */
static int draw_queued(const char *name, struct drawing *drawing)
{
    AUTO_DISCLOSURE struct disclosure disclosure = {0};

    if (!isdigit((unsigned char)*name))
        return 0;
    if (disclosure_ask(drawing->config, &(struct inquiry){DISCLOSE_CELL, name}, &disclosure) < 0)
        return -1;
    if (!disclosure.count)
        return 0;

    const struct disclosed *job = disclosure.items;
    AUTO_SAMPLES struct samples samples =
        job->samples ? samples_parse(job->samples) : (struct samples){0};

    drawing->page = draw(job->cell, job->state, &samples);
    return 0;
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
    const char *name = invocation->operands.items[0];
    struct drawing drawing = {&invocation->config};

    if (draw_queued(name, &drawing) < 0)
        log_error();
    if (!drawing.page && past_find(drawing.config, name, -1, draw_own, &drawing) < 0)
        return command_status(-1);

    AUTO_FREE char *page = drawing.page;
    AUTO_FREE char *usual = text_format("jobcell-%s.html", name);

    if (!page) {
        error_set(ENOENT, "there is no cell or job %s of yours, live or in `jobcell history`",
                  name);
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
    .bears_bad_config = true,
    .main = report,
};
