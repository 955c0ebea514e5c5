/* Usage over time, against the limits. */
#include "metrics/page/html.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

#include <sys/param.h>

enum scale {
    PLAIN,
    BYTES,
    PERCENT
};
enum {
    MOST_LINES = 3
};

struct chart {
    const char *title;
    enum scale scale;
    double limit;
    struct {
        enum figure figure;
        const char *label;
    } lines[MOST_LINES]; /* only the first may have no label */
};

struct curve {
    struct point {
        int64_t time;
        double value;
    } * points;
    size_t count;
    double highest;
};

static void add_point(struct curve *curve, int64_t time, double value)
{
    curve->points = memory_grow(curve->points, curve->count, sizeof *curve->points);
    curve->points[curve->count++] = (struct point){time, value};
    curve->highest = MAX(curve->highest, value);
}

/* A figure that adds up is drawn as its rate, level between two readings. */
static struct curve trace(const struct cell *cell, const struct samples *samples,
                          enum figure figure)
{
    struct curve curve = {0};
    struct point last = {cell->account.started, 0};

    for (size_t i = 0; i < samples->count; i++) {
        int64_t reading = samples->items[i].usage.of[figure];
        struct point now = {samples->items[i].time, (double)reading / (double)figures[figure].unit};

        if (reading >= 0 && !figures[figure].adds_up) {
            add_point(&curve, now.time, now.value);
        } else if (reading >= 0 && now.time - last.time >= SECOND / 20) {
            double rate = MAX(now.value - last.value, 0) * SECOND / (double)(now.time - last.time);

            add_point(&curve, last.time, rate);
            add_point(&curve, now.time, rate);
            last = now;
        }
    }
    return curve;
}

/* A round number that is not below `value`. */
static double top_for(double value, enum scale scale)
{
    double top = scale == BYTES ? 2 * KIB : 1;

    while (scale != PERCENT && top < value)
        top *= 2;
    return top;
}

static void write_value(FILE *out, double value, enum scale scale)
{
    if (scale == BYTES)
        fputs(size_format((int64_t)MIN(value, 0x1p62)).text, out);
    else
        fprintf(out, scale == PERCENT ? "%.0f%%" : "%g", scale == PERCENT ? 100 * value : value);
}

static void write_curve(FILE *out, const struct curve *curve, struct span span, double top,
                        char colour)
{
    for (int filled = 1; curve->count && filled >= 0; filled--) {
        fprintf(out, "<path class='%c%s' d='M", colour, filled ? " area" : "");
        for (const struct point *at = curve->points; at < curve->points + curve->count; at++)
            fprintf(out, "%.2f %.1f ", html_place(span, at->time),
                    100 - 100 * MIN(at->value / top, 1));
        if (filled)
            fprintf(out, "V100H%.2fZ'/>\n", html_place(span, curve->points[0].time));
        else
            fputs("h.1'/>\n", out);
    }
}

static void write_figure(FILE *out, const struct chart *chart, const struct curve *curves,
                         struct span span, double top)
{
    fprintf(out, "<section><h2>%s", chart->title);
    for (int i = 0; i < MOST_LINES && chart->lines[i].label; i++)
        fprintf(out, "<small class=%c>&#9632; %s</small>", 'a' + i, chart->lines[i].label);
    if (chart->limit > 0) {
        fputs("<small class=bad>- - limit ", out);
        write_value(out, chart->limit, chart->scale);
        fputs("</small>", out);
    }
    fputs("</h2><figure>", out);
    for (int halves = 0; halves <= 2; halves++) {
        fprintf(out, "<span class=scale style='top:%grem'>", 3.5 * (2 - halves));
        write_value(out, top * halves / 2, halves ? chart->scale : PLAIN);
        fputs("</span>", out);
    }
    fprintf(out,
            "\n<svg role=img aria-label='%s over time' viewBox='0 0 100 100' "
            "preserveAspectRatio=none><path class=grid d='M0 0H100M0 50H100M0 100H100'/>\n",
            chart->title);
    for (int i = 0; i < MOST_LINES; i++)
        write_curve(out, &curves[i], span, top, (char)('a' + i));
    if (chart->limit > 0)
        fprintf(out, "<path class=bad d='M0 %.1fH100'/>", 100 - 100 * chart->limit / top);
    fputs("</svg>", out);
    html_time_axis(out, span);
    fputs("</figure></section>\n", out);
}

/* One with no reading is left out. */
static void write_chart(FILE *out, const struct chart *chart, const struct cell *cell,
                        const struct samples *samples, struct span span)
{
    struct curve curves[MOST_LINES] = {0};
    double highest = 0;
    size_t points = 0;

    for (size_t i = 0; i < MOST_LINES && (i == 0 || chart->lines[i].label); i++) {
        curves[i] = trace(cell, samples, chart->lines[i].figure);
        highest = MAX(highest, curves[i].highest);
        points += curves[i].count;
    }
    /* A rate may overshoot its limit a little between two readings. */
    if (points)
        write_figure(
            out, chart, curves, span,
            top_for(MAX(highest / (chart->limit > 0 ? 1.1 : 1), chart->limit), chart->scale));
    for (size_t i = 0; i < MOST_LINES; i++)
        free_pointer(&curves[i].points);
}

void charts_write(FILE *out, const struct cell *cell, const struct samples *samples,
                  struct span span)
{
    const struct limits *limits = &cell->limits;
    const struct chart charts[] = {
        {"CPUs", PLAIN, (double)limits->cpu_thousandths / 1000, {{FIGURE_CPU}}},
        {"Memory",
         BYTES,
         (double)limits->memory,
         {{FIGURE_MEMORY, "with cached files"}, {FIGURE_WORKING_SET, "without"}}},
        {"I/O each second",
         BYTES,
         (double)MAX(limits->read_rate, limits->write_rate),
         {{FIGURE_READ, "read"}, {FIGURE_WRITTEN, "written"}}},
        {"Scratch", BYTES, (double)limits->scratch, {{FIGURE_SCRATCH}}},
        {"GPU load", PERCENT, 0, {{FIGURE_GPU_BUSY}}},
        {"GPU memory", BYTES, 0, {{FIGURE_GPU_MEMORY}}},
        {"Processes", PLAIN, 0, {{FIGURE_PROCESSES}}},
        {"Waiting for",
         PERCENT,
         0,
         {{FIGURE_CPU_STALL, "a CPU"},
          {FIGURE_IO_STALL, "storage"},
          {FIGURE_MEMORY_STALL, "memory"}}},
    };

    fputs("<div class=charts>\n", out);
    for (size_t i = 0; i < LENGTH(charts); i++)
        write_chart(out, &charts[i], cell, samples, span);
    fputs("</div>\n", out);
}
