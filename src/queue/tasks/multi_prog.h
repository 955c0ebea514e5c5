/* The file of srun's --multi-prog: lines of "RANKS PROGRAM [ARGUMENT...]". RANKS is a list such as
 * 0,4-6, or * for all that no earlier line has. In the words, %t is the rank and %o its place in
 * that list. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum {
    LARGEST_MULTI_PROG = 1 << 20
};

struct multi_prog {
    struct strings *lines; /* the words after the ranks */
    size_t line_count;
    struct assignment {
        size_t line; /* from 1 on */
        int64_t offset;
    } * ranks;
};

/* Fails unless each of the ranks has one line. Free the result even after a failure. */
int multi_prog_parse(const char *text, int64_t tasks, struct multi_prog *programs);
struct strings multi_prog_command(const struct multi_prog *programs, int64_t rank);
void multi_prog_free(struct multi_prog *programs);
