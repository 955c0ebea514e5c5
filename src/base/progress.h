/* A line on the terminal that shows how long work is getting on. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    PROGRESS_INTERVAL = 200
};

struct progress_line {
    int64_t next; /* when to draw again; NEVER without a terminal */
    bool drawn;
};

/* Work that is over within one interval shows nothing. */
struct progress_line progress_begin(void);
/* Draws if it is time to, with a bar in front if `total` is above zero. */
void progress_draw(struct progress_line *line, int64_t done, int64_t total, const char *format, ...)
    PRINTF_LIKE(4);
void progress_end(struct progress_line *line);
