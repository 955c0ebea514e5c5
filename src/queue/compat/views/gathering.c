#include "queue/compat/views/gathering.h"

#include "base/items.h"
#include "base/memory.h"

#include <inttypes.h>

/* Slurm writes 0-20:4 only where that saves much. */
static int64_t stride_of(const struct ids *indexes)
{
    const int64_t *at = indexes->items;

    if (indexes->count <= 5 || at[indexes->count - 1] - at[0] <= 10)
        return 1;
    for (size_t i = 2; i < indexes->count; i++)
        if (at[i] - at[i - 1] != at[1] - at[0])
            return 1;
    return at[1] - at[0];
}

static char *write_ranges(const struct ids *indexes)
{
    const int64_t *at = indexes->items;
    int64_t stride = stride_of(indexes);
    AUTO_STRINGS struct strings ranges = {0};

    if (stride > 1)
        return text_format("%" PRId64 "-%" PRId64 ":%" PRId64, at[0], at[indexes->count - 1],
                           stride);
    for (size_t first = 0, last = 0; first < indexes->count; first = ++last) {
        while (last + 1 < indexes->count && at[last + 1] == at[last] + 1)
            last++;
        strings_add(&ranges, first == last
                                 ? text_format("%" PRId64, at[first])
                                 : text_format("%" PRId64 "-%" PRId64, at[first], at[last]));
    }
    return strings_join(&ranges, ",");
}

void gathering_flush(struct gathering *gathering)
{
    struct strings *row = &gathering->first;

    if (!row->count)
        return;

    AUTO_FREE char *ranges = write_ranges(&gathering->indexes);

    if (items_number(row, "throttle", 0))
        text_replace(&ranges, text_format("%s%%%s", ranges, items_text(row, "throttle", "")));
    if (gathering->indexes.count > 1 || !gathering->spares_lone_task)
        items_add(row, "gathered", ranges);
    gathering->visit(row, gathering->context);
    strings_free(row);
    ids_free(&gathering->indexes);
}

/* Or NULL if it is not held. */
static const char *holder_of(const struct strings *job)
{
    return text_after(items_text(job, "reason", ""), "JobHeld");
}

static bool fits_in(const struct strings *job, const struct strings *row)
{
    bool is_held = holder_of(job) || holder_of(row);

    return (!is_held || text_equal(holder_of(job), holder_of(row))) && jobs_are_alike(job, row);
}

void gathering_add(const struct strings *job, void *context)
{
    struct gathering *gathering = context;
    int64_t task = items_number(job, "task", NO_TASK);
    bool joins = task != NO_TASK && text_equal(items_text(job, "state", ""), "PENDING");

    if (items_number(job, "array", 0) != items_number(&gathering->first, "array", 0) ||
        (joins && !fits_in(job, &gathering->first)))
        gathering_flush(gathering);
    if (!joins) {
        gathering->visit(job, gathering->context);
        return;
    }
    if (!gathering->first.count)
        gathering->first = strings_copy(job);
    ids_add(&gathering->indexes, task);
}
