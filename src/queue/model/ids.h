/* Ways to name jobs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NO_TASK = -1
};

/* As a user types it: "12" or "12_*" is a job or a whole array, and "12_3" one task. */
struct target {
    int64_t id;
    int64_t task;
};
int target_parse(const char *text, struct target *target);
char *target_format(struct target target);
/* strsep for a list of targets. It passes over what is in brackets, as in 12_[1,5-9:2]. */
char *targets_next(char **rest, const char *separators);

/* The jobs that a target stands for. One submission's jobs have consecutive ids. */
struct id_range {
    int64_t submission;
    int64_t first;
    int64_t last;
};

struct ids {
    int64_t *items;
    size_t count;
};
void ids_add(struct ids *ids, int64_t id);
void ids_free(struct ids *ids);
#define AUTO_IDS __attribute__((cleanup(ids_free)))
