#include "metrics/page/html.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

#include <sys/param.h>

static const char style[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2230;--soft:#5a6475;"
    "--rule:#dde1e8;--a:#1f63c6;--b:#b25a00;--c:#7b3fb8;--good:#17753a;--bad:#c0262d}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1b2029;--ink:#e6e9ef;"
    "--soft:#9ba5b5;--rule:#333b49;--a:#6fa8ff;--b:#f2a94f;--c:#c79bf2;--good:#5fd08a;"
    "--bad:#ff8078}}\n"
    "body{margin:0 auto;padding:1.5rem;max-width:64rem;background:var(--page);color:var(--ink);"
    "font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0;font-size:1.6rem}h2{margin:0 0 .6rem;font-size:1rem}p{margin:.3rem 0}\n"
    "small,dt,th,.axis,.scale,header p{color:var(--soft);font-weight:400}small{font-size:.85rem}\n"
    "header .verdict{font-size:1.1rem;font-weight:600}.good{color:var(--good)}"
    ".bad{color:var(--bad)}\n"
    "section{margin-top:1rem;padding:1rem;border:1px solid var(--rule);border-radius:8px;"
    "background:var(--card)}\n"
    ".charts{display:grid;gap:0 1rem;grid-template-columns:repeat(auto-fit,minmax(min(24rem,100%),"
    "1fr))}\n"
    "dl{display:grid;gap:.8rem;grid-template-columns:repeat(auto-fit,minmax(9rem,1fr));margin:0}"
    "dd{margin:0;font-size:1.2rem;font-weight:600}\n"
    "figure{margin:0 .8rem 0 3.6rem;position:relative}svg{display:block;width:100%;height:7rem;"
    "overflow:visible}\n"
    "path{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;"
    "vector-effect:non-scaling-stroke}\n"
    ".area{fill:currentColor;opacity:.12;stroke:none}.grid{color:var(--rule);stroke-width:1}"
    "path.bad{stroke-width:1.5;stroke-dasharray:6 4}\n"
    ".a{color:var(--a)}.b{color:var(--b)}.c{color:var(--c)}h2 small{margin-left:.7rem}\n"
    ".axis{position:relative;height:1.3rem}.axis span,.scale{position:absolute;font-size:.75rem;"
    "white-space:nowrap}\n"
    ".axis span{top:.2rem;transform:translateX(-50%)}.scale{right:100%;margin:-.55rem .4rem}\n"
    "table{width:100%;border-collapse:collapse}th,td{padding:.15rem .8rem .15rem 0;text-align:left}"
    "td+td{white-space:nowrap}td:last-child{width:45%}\n"
    ".bar{height:.8rem;min-width:2px;border-radius:2px;background:currentColor}"
    ".own{color:var(--soft)}ul{margin:0;padding-left:1.2rem}\n";

void html_text(FILE *out, const char *text)
{
    AUTO_FREE char *printable = text_printable(text ? text : "");

    text_write_escaped(out, printable, "&<>\"'",
                       (const char *const[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
}

void html_head(FILE *out, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
          "<meta http-equiv=Content-Security-Policy "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>",
          out);
    html_text(out, title);
    fprintf(out, "</title>\n<style>\n%s</style>\n", style);
}

double html_place(struct span span, int64_t time)
{
    double place = 100 * (double)(time - span.start) / (double)(span.end - span.start);

    return MIN(MAX(place, 0), 100);
}

void html_time_axis(FILE *out, struct span span)
{
    static const int64_t steps[] = {1,        5,          20,          100,         500,
                                    SECOND,   2 * SECOND, 5 * SECOND,  15 * SECOND, 30 * SECOND,
                                    MINUTE,   5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,
                                    3 * HOUR, 6 * HOUR,   DAY};
    int64_t length = span.end - span.start;
    int64_t step = steps[0];

    for (size_t i = 1; length / step > 6; i++)
        step = i < LENGTH(steps) ? steps[i] : 2 * step;
    fputs("<div class=axis>", out);
    for (int64_t time = 0; time <= length; time += step)
        fprintf(out, "<span style='left:%.2f%%'>%s</span>", html_place(span, span.start + time),
                duration_round(time).text);
    fputs("</div>", out);
}
