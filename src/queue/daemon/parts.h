/* The jobs that a target such as 12_[1-5,9] names, as runs of consecutive ids. */
#pragma once

#include "queue/model/array.h"

struct parts {
    struct id_range *items; /* ascending; none overlaps or touches another */
    size_t count;
};

/* `jobs` are those of the target without its brackets. Tasks that the array lacks are left out.
 * Free the result even after a failure. */
int parts_find(int64_t array, struct id_range jobs, const struct task_ranges *tasks,
               struct parts *parts);
bool parts_contain(const struct parts *parts, int64_t id);
void parts_free(struct parts *parts);
#define AUTO_PARTS __attribute__((cleanup(parts_free)))
