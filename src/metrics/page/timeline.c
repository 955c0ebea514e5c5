/* The cell's set-up, its job or steps, and its cleanup, as bars. */
#include "metrics/page/html.h"

#include "base/units.h"
#include "cell/accounting/ledger.h"
#include "metrics/past.h"

#include <inttypes.h>
#include <sys/param.h>

static void write_row(FILE *out, struct span span, const struct ledger_entry *entry, bool is_own)
{
    const int64_t *of = entry->usage.of;
    int64_t memory = MAX(of[FIGURE_PEAK_MEMORY], of[FIGURE_LARGEST_PROCESS]);
    double left = html_place(span, entry->started);
    const char *colour = entry->exit_code > 0 ? "bad" : "a";

    fputs(is_own ? "<tr class=own><td>" : "<tr><td>", out);
    html_text(out, entry->command);
    fputs("<td>", out);
    if (entry->exit_code >= 0)
        fprintf(out, "%" PRId64, entry->exit_code);
    fprintf(out, "<td>%s<td>%s<td>%s", duration_round(MAX(entry->wall, 0)).text,
            of[FIGURE_CPU] < 0 ? "" : duration_round(of[FIGURE_CPU] / 1000).text,
            memory < 0 ? "" : size_format(memory).text);
    fprintf(out, "<td><div class='bar %s' style='margin-left:%.2f%%;width:%.2f%%'></div>\n",
            is_own ? "own" : colour, left, html_place(span, entry->started + entry->wall) - left);
}

static void write_own(FILE *out, struct span span, const char *what, int64_t start, int64_t end)
{
    write_row(out, span, &(struct ledger_entry){-1, start, end - start, usage_unknown(), what},
              true);
}

void timeline_write(FILE *out, const struct cell *cell, struct span span)
{
    const struct account *account = &cell->account;
    int64_t end = account->ended ? account->ended : span.end;

    fputs("<section><h2>Steps</h2><table>\n<tr><th><th>Status<th>Time<th>CPU<th>Memory<th>\n", out);
    write_own(out, span, "set-up", cell->created, account->started ? account->started : end);
    if (account->started && (!cell->persistent || cell->policies.adopts_cgroups))
        write_row(out, span,
                  &(struct ledger_entry){past_exit_code(cell), account->started,
                                         end - account->started, usage_parse(account->usage),
                                         cell->title ? cell->title : "the job"},
                  false);
    STRINGS_EACH (item, &cell->account.steps) {
        struct ledger_entry step = ledger_read(item);

        write_row(out, span, &step, false);
    }
    if (past_cleanup(cell) >= 0)
        write_own(out, span, "cleanup", end, account->released);
    fputs("<tr><td colspan=5><td>", out);
    html_time_axis(out, span);
    fputs("</table></section>\n", out);
}
