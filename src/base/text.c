#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

char *text_copy(const char *text)
{
    return memory_checked(strdup(text));
}

char *text_copy_or_null(const char *text)
{
    return text ? text_copy(text) : NULL;
}

char *text_copy_part(const char *text, size_t length)
{
    return memory_checked(strndup(text, length));
}

char *text_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_checked(length < 0 ? NULL : text);
}

void text_replace(char **slot, char *owned)
{
    free(*slot);
    *slot = owned;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_has_word(const char *list, const char *separators, const char *word)
{
    while (*list) {
        size_t length = strcspn(list, separators);

        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length + strspn(list + length, separators);
    }
    return false;
}

size_t text_utf8_length(const char *text)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    unsigned point = bytes[0] & (0x7fU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(const char *text)
{
    unsigned char byte = (unsigned char)*text;

    return byte < ' ' || byte == 0x7f || (byte == 0xc2 && (unsigned char)text[1] < 0xa0);
}

char *text_printable(const char *text)
{
    char *copy = memory_zeroed(4 * strlen(text) + 1);
    char *end = copy;

    while (*text) {
        unsigned char byte = (unsigned char)*text;
        size_t length = text_utf8_length(text);

        if (length == 0 || is_control(text)) {
            end += sprintf(end, "\\x%02x", byte);
            text++;
        } else {
            end = mempcpy(end, text, length);
            text += length;
        }
    }
    return copy;
}

enum {
    LONGEST_WORD = 40
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t differ = !same_letter(a[i - 1], b[j - 1]);

            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = edit_distance(suggestion->typed, candidate);
    size_t common = MIN(strlen(suggestion->typed), strlen(candidate));
    bool same_start = common >= 3 && strncasecmp(suggestion->typed, candidate, common) == 0;

    if (same_start)
        distance = MIN(distance, 2);
    else if (distance > 1 + strlen(candidate) / 3)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

int suggestion_advise(const struct suggestion *suggestion, const char *prefix)
{
    if (suggestion->best)
        error_advise("did you mean %s%s?", prefix, suggestion->best);
    return -1;
}

void strings_add(struct strings *list, char *owned)
{
    list->items = memory_grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = owned;
}

bool strings_contain(const struct strings *list, const char *text)
{
    STRINGS_EACH (item, list)
        if (text_equal(item, text))
            return true;
    return false;
}

struct strings strings_split(const char *text, const char *separators)
{
    struct strings list = {0};

    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);

        strings_add(&list, text_copy_part(text, length));
        text += length;
    }
    return list;
}

struct strings strings_copy(const struct strings *list)
{
    struct strings copy = {0};

    STRINGS_EACH (item, list)
        strings_add(&copy, text_copy(item));
    return copy;
}

char *strings_join(const struct strings *list, const char *separator)
{
    size_t size = 1;

    STRINGS_EACH (item, list)
        size += strlen(item) + strlen(separator);

    char *joined = memory_zeroed(size);
    char *end = joined;

    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
    return joined;
}

static int compare(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_pointer(&list->items[i]);
    free_pointer(&list->items);
    list->count = 0;
}

void text_write_escaped(FILE *out, const char *text, const char *specials,
                        const char *const *replacements)
{
    for (size_t length = 0; text && *text; text += length ? length : 1) {
        const char *special = strchr(specials, *text);

        length = text_utf8_length(text);
        if (special)
            fputs(replacements[special - specials], out);
        else if (length && (!is_control(text) || strchr("\t\n", *text)))
            fwrite(text, 1, length, out);
        else
            fputs("\xef\xbf\xbd", out);
    }
}

bool strings_equal(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}
