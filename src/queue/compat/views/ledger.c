#include "queue/compat/views/ledger.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/flags.h"

#include <ctype.h>
#include <string.h>

static int choose_unit(const struct strings *flags, struct style *style)
{
    const char *unit = items_text(flags, "units", NULL);

    style->keeps_unit = flags_has(flags, "noconvert");
    if (!unit)
        return 0;
    style->unit = (char)toupper((unsigned char)*unit);
    return *unit && strchr("KMGTP", style->unit) ? 0 : fail("--units is one of K, M, G, T and P");
}

int ledger_open(struct ledger *ledger, const struct strings *flags, const char *usual)
{
    AUTO_STRINGS struct strings lists = {0};

    STRINGS_EACH (flag, flags)
        if (item_value(flag, "format") || item_value(flag, "fields"))
            strings_add(&lists, text_copy(strchr(flag, '=') + 1));

    AUTO_FREE char *list = strings_join(&lists, ",");

    ledger->has_head = !flags_has(flags, "noheader");
    ledger->ends_with_delimiter = flags_has(flags, "parsable");
    if (ledger->ends_with_delimiter || flags_has(flags, "parsable2"))
        ledger->delimiter = items_text(flags, "delimiter", "|");
    if (choose_unit(flags, &ledger->format.style) < 0)
        return -1;
    return format_parse_list(lists.count ? list : usual, &ledger->format);
}

void ledger_free(struct ledger *ledger)
{
    format_free(&ledger->format);
}

static void print_cell(const struct ledger *ledger, size_t index, const char *text, bool marks_cut)
{
    const struct column *column = &ledger->format.columns[index];
    bool is_last = index + 1 == ledger->format.count;

    if (ledger->delimiter) {
        printf("%s%s", text, !is_last || ledger->ends_with_delimiter ? ledger->delimiter : "");
    } else if (marks_cut && strlen(text) > (size_t)column->width) {
        format_write_cell(stdout, column->width > 1 ? text : "", column->width - 1, false);
        fputs("+ ", stdout);
    } else {
        format_write_cell(stdout, text, column->width, column->is_flush_right);
        putchar(' ');
    }
    if (is_last)
        putchar('\n');
}

void ledger_print_head(const struct ledger *ledger)
{
    const struct format *format = &ledger->format;
    char rule[WIDEST_COLUMN + 1] = {0};

    if (!ledger->has_head)
        return;
    memset(rule, '-', WIDEST_COLUMN);
    for (size_t i = 0; i < format->count; i++)
        print_cell(ledger, i, format->columns[i].term.spelling->name, false);
    for (size_t i = 0; !ledger->delimiter && i < format->count; i++)
        print_cell(ledger, i, rule, false);
}

void ledger_print(const struct ledger *ledger, const struct strings *row)
{
    const struct format *format = &ledger->format;

    for (size_t i = 0; i < format->count; i++) {
        AUTO_FREE char *text = field_text(format->columns[i].term, row, &format->style);

        print_cell(ledger, i, text, true);
    }
}
