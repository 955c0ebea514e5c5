/* One cell as an HTML page that needs no other file and no script. */
#pragma once

#include "metrics/samples.h"

/* `state` is NULL for a cell that is gone. */
void page_write(FILE *out, const struct cell *cell, const char *state,
                const struct samples *samples);
