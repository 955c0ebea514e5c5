#include "cell/ledger.h"

#include "base/log.h"
#include "base/memory.h"
#include "record/record.h"

#include <inttypes.h>
#include <stdlib.h>

void ledger_add(struct cell *cell, const char *command, const struct report *report)
{
    AUTO_FREE char *item =
        text_format("%d %" PRId64 " %" PRId64 " %" PRId64 " %.200s", report->exit_code,
                    report->wall, report->usage.cpu_us, report->usage.peak_memory, command);

    if (record_add(cell, &cell->steps, item) < 0)
        log_trace("cell %s: %s", cell->id, error_text());
}

struct ledger_entry ledger_read(char *item)
{
    struct ledger_entry entry;

    entry.exit_code = strtoll(item, &item, 10);
    entry.wall = strtoll(item, &item, 10);
    entry.cpu_us = strtoll(item, &item, 10);
    entry.peak_memory = strtoll(item, &item, 10);
    entry.command = item + (*item == ' ');
    return entry;
}
