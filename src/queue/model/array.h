/* An array's indexes, as in 1-100%8 or 0,3,10-20:5. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    MOST_TASKS = 200000
};

struct array {
    int64_t *indexes; /* ascending */
    size_t count;
    int64_t throttle; /* 0 for none */
};

int array_parse(const char *text, struct array *array);
void array_free(struct array *array);
#define AUTO_ARRAY __attribute__((cleanup(array_free)))
