/* Lines in the order of `squeue --sort`. Only a line's text and its keys are kept, not its row. */
#pragma once

#include "queue/compat/views/fields.h"

enum {
    MOST_SORT_KEYS = 16
};

struct sorting {
    struct {
        struct term term;
        bool is_reversed;
    } keys[MOST_SORT_KEYS];
    size_t key_count;
    struct sorted_line *lines;
    size_t count;
};

/* From letters of the view's fields, such as "P,t,-p". */
int sorting_parse(const char *text, enum view view, struct sorting *sorting);
void sorting_add(struct sorting *sorting, const struct strings *row, char *owned_line);
/* Prints the lines and forgets them. Those with equal keys stay in the order in which they came. */
void sorting_flush(struct sorting *sorting);
