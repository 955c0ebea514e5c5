#include "metrics/page/page.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/results/hold.h"
#include "job/start.h"
#include "metrics/page/html.h"
#include "metrics/past.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <sys/param.h>

static const struct {
    const char *outcome;
    const char *sentence;
} endings[] = {
    {"exited", "Exited"},
    {"signaled", "Killed by a signal"},
    {"timeout", "Reached its time limit"},
    {"oom", "Ran out of memory"},
    {"cancelled", "Cancelled"},
    {"preempted", "Preempted"},
    {"error", "Failed in set-up or stage-out"},
    {"ended", "Ended"},
    {"lost", "Lost its supervisors, or the node went down"},
};

static void write_header(FILE *out, const struct cell *cell, const char *state)
{
    AUTO_FREE char *user = user_name(&cell->user);
    bool is_job = job_was_started_in(cell);
    AUTO_FREE char *facts = text_format("%s %s of %s on %s, %s", is_job ? "job" : "cell",
                                        is_job ? job_label_of(cell) : cell->name, user, cell->node,
                                        clock_format(cell->created).text);
    bool went_well = past_exit_code(cell) == 0 || text_equal(cell->account.outcome, "ended");

    fputs("<header><h1>", out);
    html_text(out, cell->title ? cell->title : job_label_of(cell));
    fputs("</h1><p>", out);
    html_text(out, facts);
    fputs("<p class=verdict>", out);
    if (!cell->account.ended)
        fprintf(out, "<span class=a>It is %s", state ? state : "gone");
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (cell->account.ended && text_equal(past_outcome_in_words(cell), endings[i].outcome))
            fprintf(out, "<span class=%s>%s", went_well ? "good" : "bad", endings[i].sentence);
    if (past_exit_code(cell) >= 0)
        fprintf(out, ", with status %" PRId64, past_exit_code(cell));
    fputs("</span></header>\n", out);
}

static void write_total(FILE *out, const char *label, struct quantity (*format)(int64_t),
                        int64_t used, int64_t limit)
{
    if (used < 0)
        return;
    fprintf(out, "<div><dt>%s<dd>%s", label, format(used).text);
    if (limit)
        fprintf(out, " <small>of %s</small>", format(limit).text);
    fputs("</div>\n", out);
}

static struct quantity format_thousandths(int64_t thousandths)
{
    struct quantity number;

    snprintf(number.text, sizeof number.text, "%.3g", (double)thousandths / 1000);
    return number;
}

static void write_gpus(FILE *out, int64_t had, const int64_t *of)
{
    int64_t idle = had - of[FIGURE_GPUS_IN_USE];

    fprintf(out, "<div><dt>GPU load, on average<dd>%" PRId64 "%%", of[FIGURE_GPU_BUSY]);
    if (idle > 0)
        fprintf(out, " <small class=bad>%" PRId64 " of %" PRId64 " stayed idle</small>", idle, had);
    fputs("</div>\n", out);
}

static void write_totals(FILE *out, const struct cell *cell, const struct usage *usage,
                         int64_t wall)
{
    const struct limits *limits = &cell->limits;
    const int64_t *of = usage->of;

    fputs("<section><dl>\n", out);
    write_total(out, "Time", duration_round, wall, limits->time);
    if (cell_time_suspended(cell))
        write_total(out, "Suspended", duration_round, cell_time_suspended(cell), 0);
    if (of[FIGURE_CPU] >= 0 && wall > 0)
        write_total(out, "CPUs, on average", format_thousandths, of[FIGURE_CPU] / wall,
                    limits->cpu_thousandths);
    write_total(out, "Peak memory", size_format, of[FIGURE_PEAK_MEMORY], limits->memory);
    if (of[FIGURE_PEAK_MEMORY] < 0)
        write_total(out, "Largest process", size_format, of[FIGURE_LARGEST_PROCESS], 0);
    write_total(out, "Without cached files", size_format, of[FIGURE_WORKING_SET], 0);
    write_total(out, "Scratch", size_format, of[FIGURE_SCRATCH], limits->scratch);
    write_total(out, "Read", size_format, of[FIGURE_READ], 0);
    write_total(out, "Written", size_format, of[FIGURE_WRITTEN], 0);
    write_total(out, "GPU memory", size_format, of[FIGURE_GPU_MEMORY], 0);
    if (limits->gpus && of[FIGURE_GPUS_IN_USE] >= 0)
        write_gpus(out, limits->gpus, of);
    fputs("</dl></section>\n", out);
}

static void write_finding(FILE *out, char *sentence)
{
    fputs("<li>", out);
    html_text(out, sentence);
    free_pointer(&sentence);
}

static void write_cleanup(FILE *out, const struct cell *cell, const char *state, int64_t oom_kills)
{
    fputs("<section><h2>What cleanup found</h2><ul>\n", out);
    write_finding(out, text_format("Processes still running: %" PRId64, cell->life.killed));
    if (oom_kills > 0)
        write_finding(out, text_format("Killed for want of memory: %" PRId64, oom_kills));
    if (!state && scratch_is_visible(cell))
        write_finding(out,
                      text_format("Files and folders deleted: %" PRId64, cell->account.deleted));
    if (cell->life.problem)
        write_finding(out, text_format("It got stuck: %s", cell->life.problem));
    if (cell->hold.since)
        write_finding(out, text_format("%s are held, because %s",
                                       size_format(cell->hold.bytes).text, hold_reason(cell)));
    if (state)
        write_finding(out, text_format("The cell is still there: it is %s", state));
    else
        write_finding(
            out,
            text_format("The node had everything back %s after the job's end",
                        duration_round(MAX(cell->account.released - cell->account.ended, 0)).text));
    fputs("\n</ul></section>\n", out);
}

void page_write(FILE *out, const struct cell *cell, const char *state,
                const struct samples *samples)
{
    const struct account *account = &cell->account;
    AUTO_FREE char *title = text_format("jobcell %s", job_label_of(cell));
    struct usage usage = samples_total(samples, cell);
    int64_t end = account->ended ? account->ended : clock_calendar();
    /* A cleanup that was stuck for days must not squeeze the job to nothing. */
    int64_t tail = MIN(MAX(past_cleanup(cell), 0), end - cell->created);
    struct span span = {cell->created, MAX(end + tail, cell->created + 1)};

    html_head(out, title);
    write_header(out, cell, state);
    write_totals(out, cell, &usage, cell_time_run(cell));
    if (samples->count)
        charts_write(out, cell, samples, span);
    else
        fputs("<section>This cell was not sampled. For curves, give it <code>--sample 1s</code>, "
              "or keep <code>jobcell collect</code> running.</section>\n",
              out);
    timeline_write(out, cell, span);
    if (account->ended)
        write_cleanup(out, cell, state, usage.of[FIGURE_OOM_KILLS]);
    fputs("</html>\n", out);
}
