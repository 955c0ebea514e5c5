/* A record, and after a NUL its samples, as far as the page that is drawn from them. */
#include "fuzz.h"
#include "metrics/page/page.h"
#include "record/format.h"

void fuzz(char *text, size_t length)
{
    AUTO_CELL struct cell *cell = cell_new();
    AUTO_CELL struct cell *back = cell_new();
    size_t first = strlen(text);
    AUTO_SAMPLES struct samples samples = samples_parse(text + first + (first < length));

    if (format_parse(text, first, cell) < 0)
        return;

    AUTO_FREE char *record = format_cell(cell);
    AUTO_FREE char *page = NULL;
    FILE *out = memory_checked(open_memstream(&page, &length));

    expect(!strchr(cell->name, '/') && !strchr(cell->node, '/'));
    expect(format_parse(record, strlen(record), back) >= 0);
    page_write(out, cell, NULL, &samples);
    fclose(out);
    expect(!strstr(page, "<script"));
}
