/* Turns what Slurm's namespace.yaml says of one node into lines of our own configuration. */
#pragma once

#include "base/text.h"

enum {
    LARGEST_YAML = 1 << 20,
    DEEPEST_YAML = 16
};

/* Whatever jobcell cannot honour is an error, which starts with its line's number. With
 * `is_lenient` it is left out instead, for somebody who only wants to know where the folders are.
 */
int yaml_translate(const char *text, size_t length, const char *node, bool is_lenient,
                   struct strings *lines);
