#include "queue/compat/views/sorting.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct sorted_line {
    char *text;
    size_t arrival;
    struct value *keys;
};

int sorting_parse(const char *text, enum view view, struct sorting *sorting)
{
    for (const char *at = text; *at; at++) {
        if (strchr(",+-", *at))
            continue;
        if (sorting->key_count == MOST_SORT_KEYS)
            return fail("--sort takes at most %d fields", MOST_SORT_KEYS);
        if (field_by_letter(view, *at, &sorting->keys[sorting->key_count].term) < 0)
            return fail_in("--sort");
        sorting->keys[sorting->key_count++].is_reversed = at > text && at[-1] == '-';
    }
    return 0;
}

void sorting_add(struct sorting *sorting, const struct strings *row, char *owned_line)
{
    struct value *keys = memory_zeroed(sorting->key_count * sizeof *keys + 1);

    for (size_t i = 0; i < sorting->key_count; i++)
        keys[i] = field_value(sorting->keys[i].term, row);
    sorting->lines = memory_grow(sorting->lines, sorting->count, sizeof *sorting->lines);
    sorting->lines[sorting->count] = (struct sorted_line){.arrival = sorting->count, .keys = keys};
    sorting->lines[sorting->count++].text = owned_line;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct sorted_line *a = left;
    const struct sorted_line *b = right;

    for (size_t i = 0; i < sorting->key_count; i++) {
        int order = value_compare(&a->keys[i], &b->keys[i]);

        if (order)
            return (order < 0) == sorting->keys[i].is_reversed ? 1 : -1;
    }
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

void sorting_flush(struct sorting *sorting)
{
    if (sorting->count)
        qsort_r(sorting->lines, sorting->count, sizeof *sorting->lines, compare_lines, sorting);
    for (size_t i = 0; i < sorting->count; i++) {
        struct sorted_line *line = &sorting->lines[i];

        puts(line->text);
        for (size_t key = 0; key < sorting->key_count; key++)
            value_free(&line->keys[key]);
        free(line->keys);
        free(line->text);
    }
    free_pointer(&sorting->lines);
    sorting->count = 0;
}
