#include "queue/compat/views/format.h"

#include "base/clock.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define USUAL_WIDTH 20

void format_free(struct format *format)
{
    for (size_t i = 0; i < format->count; i++)
        free(format->columns[i].suffix);
    free_pointer(&format->columns);
    free_pointer(&format->prefix);
    format->count = 0;
}

static int add_column(struct format *format, struct column column, const char *suffix)
{
    if (format->count == MOST_COLUMNS)
        return fail("a format has at most %d fields", MOST_COLUMNS);
    column.suffix = text_copy(suffix);
    format->columns = memory_grow(format->columns, format->count, sizeof column);
    format->columns[format->count++] = column;
    return 0;
}

/* Reads [.][DIGITS], and returns what follows. */
static const char *read_width(const char *at, struct column *column)
{
    column->is_flush_right = *at == '.';
    column->width = 0;
    for (at += *at == '.'; isdigit((unsigned char)*at); at++)
        column->width = MIN(column->width * 10 + (*at - '0'), WIDEST_COLUMN);
    return at;
}

/* Up to the next field. %% stands for %, as does one that ends the format. */
static char *read_literal(const char **cursor)
{
    char *literal = text_copy(*cursor);
    const char *at = *cursor;
    size_t length = 0;

    for (; *at && (*at != '%' || !at[1] || at[1] == '%'); at++) {
        literal[length++] = *at;
        at += *at == '%' && at[1];
    }
    literal[length] = 0;
    *cursor = at;
    return literal;
}

static void add_all_letters(struct format *format)
{
    for (const char *letter = LETTERS; *letter; letter++) {
        struct column column = {0};

        if (field_by_letter(format->style.view, *letter, &column.term) == 0)
            add_column(format, column, "|");
    }
    if (format->count)
        *format->columns[format->count - 1].suffix = 0;
}

int format_parse_letters(const char *text, struct format *format)
{
    if (strcasecmp(text, "%all") == 0) {
        add_all_letters(format);
        return 0;
    }
    format->prefix = read_literal(&text);
    while (*text) {
        struct column column = {0};

        text = read_width(text + 1, &column);
        if (!*text)
            return fail("the format ends in the middle of a field");
        if (field_by_letter(format->style.view, *text++, &column.term) < 0)
            return -1;

        AUTO_FREE char *suffix = read_literal(&text);

        if (add_column(format, column, suffix) < 0)
            return -1;
    }
    return 0;
}

int format_parse_names(const char *text, struct format *format)
{
    AUTO_STRINGS struct strings words = strings_split(text, ",");

    STRINGS_EACH (word, &words) {
        struct column column = {.width = USUAL_WIDTH};
        char *rest = word;

        if (field_by_name(format->style.view, strsep(&rest, ":"), &column.term) < 0)
            return -1;

        const char *suffix = rest ? read_width(rest, &column) : "";

        if (add_column(format, column, suffix) < 0)
            return -1;
    }
    return format->count ? 0 : fail("the format has no field");
}

/* A width of 0 is the field's own. A negative one is for a column that is flush left. */
static int add_listed(struct format *format, struct term term, long width)
{
    width = width ? MAX(MIN(width, WIDEST_COLUMN), -WIDEST_COLUMN) : term.spelling->width;
    return add_column(format, (struct column){term, (int)labs(width), width > 0}, "");
}

static int add_all_listed(struct format *format, long width)
{
    AUTO_FREE struct term *terms = fields_of_view(format->style.view);

    for (const struct term *term = terms; term->field; term++)
        if (add_listed(format, *term, width) < 0)
            return -1;
    return 0;
}

static int add_listed_word(struct format *format, char *word)
{
    const char *name = strsep(&word, "%");
    long width = word ? strtol(word, NULL, 10) : 0;
    struct term term;

    if (strcasecmp(name, "all") == 0)
        return add_all_listed(format, width);
    return field_by_name(format->style.view, name, &term) < 0 ? -1
                                                              : add_listed(format, term, width);
}

int format_parse_list(const char *text, struct format *format)
{
    AUTO_STRINGS struct strings words = strings_split(text, ", ");

    STRINGS_EACH (word, &words)
        if (add_listed_word(format, word) < 0)
            return -1;
    return format->count ? 0 : fail("the format has no field");
}

void format_write_cell(FILE *out, const char *text, int width, bool is_flush_right)
{
    int length = (int)(width ? strnlen(text, (size_t)width) : strlen(text));

    /* Half of a character is no text. */
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    fprintf(out, "%*.*s", is_flush_right ? width : -width, length, text);
}

/* As in Slurm, these overflow a column that is flush right. */
static bool stays_whole(const struct value *value)
{
    return value->kind == VALUE_NODES || (value->kind == VALUE_SPAN && value->number != NEVER);
}

static struct value heading(const struct column *column)
{
    struct value value = value_text(column->term.spelling->head);

    if (text_after(value.text, "NODELIST"))
        value.kind = VALUE_NODES;
    return value;
}

char *format_line(const struct format *format, const struct strings *row)
{
    char *line = NULL;
    size_t size = 0;
    FILE *out = memory_checked(open_memstream(&line, &size));

    fputs(format->prefix ? format->prefix : "", out);
    for (size_t i = 0; i < format->count; i++) {
        const struct column *column = &format->columns[i];
        AUTO_VALUE struct value value = row ? field_value(column->term, row) : heading(column);
        AUTO_FREE char *text = value_write(&value, &format->style);
        int width = column->width;

        if (column->is_flush_right && stays_whole(&value))
            width = MAX(width, (int)strlen(text));
        format_write_cell(out, text, width, column->is_flush_right);
        fputs(column->suffix, out);
    }
    fclose(out);
    return memory_checked(line);
}

void format_print_letters(enum view view)
{
    struct term term;

    for (const char *letter = LETTERS; *letter; letter++)
        if (field_by_letter(view, *letter, &term) == 0)
            printf("%%%c  %s\n", *letter, term.spelling->head);
}

void format_print_names(enum view view)
{
    AUTO_FREE struct term *terms = fields_of_view(view);

    for (size_t i = 0; terms[i].field; i++)
        printf("%-19s %s", terms[i].spelling->name, i % 4 == 3 || !terms[i + 1].field ? "\n" : "");
}
