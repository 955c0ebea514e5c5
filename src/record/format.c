#include "record/format.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/config.h"
#include "record/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define END_OF_HEAD "\nend\n"

static void write_line(FILE *out, const char *key, const char *value)
{
    fprintf(out, "%s=\"", key);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '%')
            fprintf(out, "%%%02x", *at);
        else
            fputc(*at, out);
    }
    fputs("\"\n", out);
}

/* The head leaves out what is zero. A note cannot, since it may be clearing a value. */
static void write_field(FILE *out, const struct field *field, const struct cell *cell, bool head)
{
    const void *member = (const char *)cell + field->offset;
    const struct process_ref *process = member;
    char digits[48] = "";
    const char *value = digits;

    switch (field->type) {
    case FIELD_LIST:
        STRINGS_EACH (item, (const struct strings *)member)
            write_line(out, field->key, item);
        return;
    case FIELD_TEXT:
        value = *(char *const *)member ? *(char *const *)member : "";
        break;
    case FIELD_NUMBER:
    case FIELD_TIME:
        if (*(const int64_t *)member)
            snprintf(digits, sizeof digits, "%" PRId64, *(const int64_t *)member);
        break;
    case FIELD_FLAG:
        value = *(const bool *)member ? "1" : "";
        break;
    case FIELD_WORD:
        value = field->words[*(const unsigned *)member];
        break;
    case FIELD_PROCESS:
        if (process->pid)
            snprintf(digits, sizeof digits, "%" PRId64 " %" PRId64, process->pid, process->start);
        break;
    }
    if (*value || !head)
        write_line(out, field->key, value);
}

static void write_annotation(FILE *out, const char *item)
{
    AUTO_FREE char *key = text_copy_part(item, strcspn(item, "="));

    write_line(out, key, item_value(item, key));
}

char *format_cell(const struct cell *cell)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));

    fprintf(out, RECORD_MAGIC "%d\n", RECORD_VERSION);
    for (size_t i = 0; i < field_count; i++)
        write_field(out, &fields[i], cell, true);
    STRINGS_EACH (item, &cell->annotations)
        write_annotation(out, item);
    fputs("end\n", out);
    fclose(out);
    return memory_checked(text);
}

static const struct field *field_at(const struct cell *cell, const void *member)
{
    for (size_t i = 0; i < field_count; i++)
        if (member == (const char *)cell + fields[i].offset)
            return &fields[i];
    abort(); /* the member has no row in the table */
}

char *format_members(const struct cell *cell, const void *const *members)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));

    /* Ends a line that an earlier writer may have left torn. */
    fputc('\n', out);
    for (; *members; members++)
        write_field(out, field_at(cell, *members), cell, false);
    fclose(out);
    return memory_checked(text);
}

char *format_item(const struct cell *cell, const struct strings *list, const char *item)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));

    fputc('\n', out);
    if (list == &cell->annotations)
        write_annotation(out, item);
    else
        write_line(out, field_at(cell, list)->key, item);
    fclose(out);
    return memory_checked(text);
}

struct strings format_keys(void)
{
    struct strings keys = {0};

    for (size_t i = 0; i < field_count; i++)
        strings_add(&keys, text_copy(fields[i].key));
    return keys;
}

static void decode(char *text)
{
    char *to = strchrnul(text, '%');

    for (const char *from = to; *from; to++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to = (char)strtol((const char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
}

/* Skips what is torn, and keys that a later release has added. */
static void parse_line(char *line, struct cell *cell, size_t *last)
{
    char *value = strstr(line, "=\"");
    char *quote = value ? strchr(value + 2, '"') : NULL;

    if (!quote || quote[1])
        return;
    *value = *quote = '\0';
    decode(value + 2);
    if (text_equal(line, "boot") && cell->boot && !text_equal(cell->boot, value + 2))
        fields_clear_per_boot(cell);
    /* Keys mostly come in the table's order, so the search goes on from the last one. */
    for (size_t tried = 0; tried < field_count; tried++, *last = (*last + 1) % field_count) {
        if (*fields[*last].key == *line && strcmp(fields[*last].key, line) == 0) {
            field_assign(&fields[*last], cell, value + 2);
            return;
        }
    }
    if (fields_is_annotation(line) && !strchr(line, '='))
        items_add(&cell->annotations, line, value + 2);
}

int64_t format_parse_notes(const char *text, size_t length, struct cell *cell)
{
    const char *at = text;
    size_t last = 0;

    for (const char *end = NULL; (end = memchr(at, '\n', length - (size_t)(at - text)));
         at = end + 1) {
        AUTO_FREE char *line = text_copy_part(at, (size_t)(end - at));
        enum cell_state state = cell->state;
        enum cell_ending ending = cell->life.ending;

        parse_line(line, cell, &last);

        /* Writers race without a lock, so a late note may neither reopen a cell nor change why
         * it ended. */
        if (state >= CELL_STOPPING && cell->state < CELL_STOPPING)
            cell->state = state;
        if (ending != ENDING_NONE)
            cell->life.ending = ending;
    }
    return at - text;
}

int format_parse_name(const char *name, struct cell *cell)
{
    const char *sign = strchr(name, '@');
    AUTO_FREE char *id = text_copy_part(name, sign ? (size_t)(sign - name) : 0);

    if (!sign || config_check_name(id) < 0 || strlen(sign + 1) != 8 ||
        strspn(sign + 1, "0123456789abcdef") != 8)
        return fail("'%s' is not the name of a cell", name);
    text_replace(&cell->id, TAKE(id));
    text_replace(&cell->generation, text_copy(sign + 1));
    text_replace(&cell->name, text_copy(name));
    return 0;
}

int64_t format_parse(const char *text, size_t length, struct cell *cell)
{
    const char *version = text_after(text, RECORD_MAGIC);

    if (version && strtol(version, NULL, 10) > RECORD_VERSION)
        return fail("it has format %ld, from a later jobcell", strtol(version, NULL, 10));
    if (!strstr(text, END_OF_HEAD)) {
        /* After a power cut, a file that was never synced may read as zeros. */
        bool ours = version || strncmp(text, RECORD_MAGIC, strlen(text)) == 0;

        return ours ? fail_with(ENODATA, "it is unfinished") : fail("it is not a cell record");
    }
    if (!version)
        return fail("it is not a cell record");

    int64_t used = format_parse_notes(text, length, cell);
    const char *implied = fields_implied_notes(cell);

    format_parse_notes(implied, strlen(implied), cell);
    /* Paths to delete are made from these. */
    if (!cell->id || !cell->generation || !cell->node || !cell->scratch.backend ||
        !cell->state_dir || !cell->scratch.base || *cell->scratch.base != '/' ||
        config_check_name(cell->node) < 0)
        return fail("it is damaged");

    AUTO_FREE char *name = text_format("%s@%s", cell->id, cell->generation);

    return format_parse_name(name, cell) < 0 ? fail_in("it is damaged") : used;
}
