#include "metrics/page/usage_page.h"

#include "base/clock.h"
#include "base/memory.h"
#include "metrics/page/html.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

enum {
    /* The users behind these share the last colour. */
    COLOURS = 9,
    MOST_AXIS_LABELS = 6
};

static const char style[] =
    "<style>.u0{color:#3b7dd8}.u1{color:#e08a1e}.u2{color:#2f9e6b}.u3{color:#c8517d}"
    ".u4{color:#8d6bd1}.u5{color:#2aa7b8}.u6{color:#a3a32b}.u7{color:#b5653a}.u8{color:#8a93a3}\n"
    "rect{fill:currentColor}th+th,td+td{text-align:right}th:last-child,td:last-child{width:30%}"
    "th,td{white-space:nowrap}tfoot{font-weight:600}.wide{overflow-x:auto}</style>\n";

static const char *const titles[HOURS_KINDS] = {
    [CPU_HOURS] = "CPU hours", [GPU_HOURS] = "GPU hours", [MEMORY_HOURS] = "GiB hours of memory"};
static const enum hours_kind shown_order[] = {GPU_HOURS, CPU_HOURS, MEMORY_HOURS};

static size_t colour_of(size_t user)
{
    return MIN(user, COLOURS - 1);
}

static void write_numbers(FILE *out, const struct user_hours *user)
{
    fprintf(out, "<td>%" PRId64, user->runs);
    for (size_t i = 0; i < LENGTH(shown_order); i++)
        fprintf(out, "<td>%.2f", user->total.of[shown_order[i]]);
}

static void write_table(FILE *out, const struct books *books)
{
    const struct user_hours all = books_total(books);
    enum hours_kind drawn = all.total.of[GPU_HOURS] > 0 ? GPU_HOURS : CPU_HOURS;

    fputs("<section class=wide><table><tr><th>User<th>Jobs", out);
    for (size_t i = 0; i < LENGTH(shown_order); i++)
        fprintf(out, "<th>%s", titles[shown_order[i]]);
    fprintf(out, "<th style='text-align:left'>Part of all %s\n", titles[drawn]);
    for (size_t i = 0; i < books->user_count; i++) {
        const struct user_hours *user = &books->users[i];
        double part = all.total.of[drawn] > 0 ? user->total.of[drawn] / all.total.of[drawn] : 0;

        fprintf(out, "<tr><td><span class=u%zu>&#9632;</span> ", colour_of(i));
        html_text(out, user->name);
        write_numbers(out, user);
        fprintf(out, "<td><div class='bar u%zu' style='width:%.1f%%'></div>\n", colour_of(i),
                100 * part);
    }
    fputs("<tfoot><tr><td>All", out);
    write_numbers(out, &all);
    fputs("<td></table></section>\n", out);
}

/* 1, 2 or 5 times a power of ten, and not below the highest bar. 0 if there is none. */
static double top_of(const struct books *books, enum hours_kind kind)
{
    double highest = 0;
    double power = 1e-4;

    for (size_t bin = 0; bin < books->bin_count; bin++) {
        double sum = 0;

        for (size_t i = 0; i < books->user_count; i++)
            sum += books->users[i].bins[bin].of[kind];
        highest = MAX(highest, sum);
    }
    if (highest <= 0)
        return 0;
    while (5 * power < highest)
        power *= 10;
    if (power >= highest)
        return power;
    return 2 * power >= highest ? 2 * power : 5 * power;
}

static struct date label_of(const struct books *books, size_t bin)
{
    time_t start = (time_t)(books->bin_starts[bin] / SECOND);
    struct date label;
    struct tm moment;

    localtime_r(&start, &moment);
    if (text_equal(books->bin_name, "hour"))
        strftime(label.text, sizeof label.text, "%a %H:%M", &moment);
    else
        strftime(label.text, sizeof label.text, "%b %d", &moment);
    return label;
}

static void write_bar(FILE *out, const struct books *books, enum hours_kind kind, size_t bin,
                      double top)
{
    double width = 100.0 / (double)books->bin_count;
    double level = 100;

    for (size_t i = 0; i < books->user_count; i++) {
        double hours = books->users[i].bins[bin].of[kind];

        if (hours <= 0)
            continue;
        level -= 100 * hours / top;
        fprintf(out, "<rect class=u%zu x='%.2f' y='%.2f' width='%.2f' height='%.2f'><title>",
                colour_of(i), width * ((double)bin + 0.1), level, width * 0.8, 100 * hours / top);
        html_text(out, books->users[i].name);
        fprintf(out, ", %s: %.2f</title></rect>\n", label_of(books, bin).text, hours);
    }
}

static void write_chart(FILE *out, const struct books *books, enum hours_kind kind)
{
    double top = top_of(books, kind);

    if (top <= 0)
        return;
    fprintf(out, "<section><h2>%s, each %s</h2><figure>", titles[kind], books->bin_name);
    for (int halves = 0; halves <= 2; halves++)
        fprintf(out, "<span class=scale style='top:%grem'>%g</span>", 3.5 * (2 - halves),
                top * halves / 2);
    fprintf(out,
            "\n<svg role=img aria-label='%s over time' viewBox='0 0 100 100' "
            "preserveAspectRatio=none><path class=grid d='M0 0H100M0 50H100M0 100H100'/>\n",
            titles[kind]);
    for (size_t bin = 0; bin < books->bin_count; bin++)
        write_bar(out, books, kind, bin, top);
    fputs("</svg><div class=axis>", out);
    for (size_t bin = 0; bin < books->bin_count; bin += howmany(books->bin_count, MOST_AXIS_LABELS))
        fprintf(out, "<span style='left:%.2f%%'>%s</span>",
                100 * ((double)bin + 0.5) / (double)books->bin_count, label_of(books, bin).text);
    fputs("</div></figure></section>\n", out);
}

void usage_page_write(FILE *out, const struct books *books)
{
    html_head(out, "jobcell usage");
    fputs(style, out);
    fprintf(out, "<header><h1>What the queue's jobs have had</h1><p>from %s to %s</header>\n",
            clock_format(books->since).text, clock_format(books->until).text);
    if (books->user_count)
        write_table(out, books);
    else
        fputs("<section>No job ran in that time.</section>\n", out);
    for (size_t i = 0; i < LENGTH(shown_order); i++)
        write_chart(out, books, shown_order[i]);
    fputs("</html>\n", out);
}
