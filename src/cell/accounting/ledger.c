#include "cell/accounting/ledger.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "record/record.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

void ledger_add(struct cell *cell, const char *command, const struct report *report)
{
    AUTO_FREE char *usage = usage_format(&report->usage);
    AUTO_FREE char *item =
        text_format("%d %" PRId64 " %" PRId64 " %s %.200s", report->exit_code,
                    clock_calendar() - report->wall, report->wall, usage, command);

    if (record_add(cell, &cell->account.steps, item) < 0)
        log_trace("cell %s: %s", cell->id, error_text());
}

struct ledger_entry ledger_read(char *item)
{
    struct ledger_entry entry;

    entry.exit_code = number_read(item, &item);
    entry.started = number_read(item, &item);
    entry.wall = number_read(item, &item);
    item += *item == ' ';
    entry.usage = usage_parse(item);
    item += strcspn(item, " ");
    entry.command = item + (*item == ' ');
    return entry;
}

struct usage ledger_total(const struct account *account)
{
    struct usage total = usage_unknown();

    STRINGS_EACH (item, &account->steps) {
        struct usage step = ledger_read(item).usage;

        for (enum figure figure = FIGURE_READ; figure <= FIGURE_WRITTEN; figure++)
            total.of[figure] = MAX(total.of[figure], 0) + MAX(step.of[figure], 0);
        total.of[FIGURE_CPU] = MAX(total.of[FIGURE_CPU], 0) + MAX(step.of[FIGURE_CPU], 0);
        total.of[FIGURE_LARGEST_PROCESS] =
            MAX(total.of[FIGURE_LARGEST_PROCESS], step.of[FIGURE_LARGEST_PROCESS]);
    }
    return total;
}

void ledger_json(struct json *json, const struct account *account)
{
    json_open(json, "steps", '[');
    STRINGS_EACH (item, &account->steps) {
        struct ledger_entry step = ledger_read(item);

        json_open(json, NULL, '{');
        json_string(json, "command", step.command);
        json_count(json, "exit_code", step.exit_code);
        json_ratio(json, "started", step.started, SECOND);
        json_ratio(json, "wall_seconds", step.wall, SECOND);
        usage_json(json, &step.usage);
        json_close(json, '}');
    }
    json_close(json, ']');
}
