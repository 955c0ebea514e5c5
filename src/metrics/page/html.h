/* What the parts of the page share. */
#pragma once

#include "metrics/samples.h"

/* All pictures have one time axis. Times are clock_calendar. */
struct span {
    int64_t start;
    int64_t end;
};

/* html.c */
void html_text(FILE *out, const char *text);
void html_head(FILE *out, const char *title);
/* Where a time is in a picture, from 0 to 100. */
double html_place(struct span span, int64_t time);
void html_time_axis(FILE *out, struct span span);

/* charts.c */
void charts_write(FILE *out, const struct cell *cell, const struct samples *samples,
                  struct span span);
/* timeline.c */
void timeline_write(FILE *out, const struct cell *cell, struct span span);
