/* An array's indexes, as in 1-100%8, [1-3] or 0,3,10-20:5. */
#pragma once

#include "queue/model/ids.h"

enum {
    MOST_TASKS = 200000
};

struct task_range {
    int64_t first;
    int64_t last;
    int64_t step;
};

/* As they were written. A range of any size costs the same. */
struct task_ranges {
    struct task_range *items;
    size_t count;
    int64_t throttle; /* 0 for none */
};

/* Free the results of these even after a failure. */
int task_ranges_parse(const char *text, struct task_ranges *ranges);
void task_ranges_free(struct task_ranges *ranges);
#define AUTO_TASK_RANGES __attribute__((cleanup(task_ranges_free)))

/* Takes 12_[3-9,11] as well as all that target_parse does, for which there are no ranges. */
int target_parse_with_ranges(const char *text, struct target *target, struct task_ranges *ranges);

struct array {
    int64_t *indexes; /* ascending */
    size_t count;
    int64_t throttle; /* 0 for none */
};

int array_expand(const struct task_ranges *ranges, struct array *array);
int array_parse(const char *text, struct array *array);
void array_free(struct array *array);
#define AUTO_ARRAY __attribute__((cleanup(array_free)))
