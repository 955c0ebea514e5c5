#include "queue/model/array.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

/* Slurm lets a bracket close after any number. */
static int parse_number(char *text, int64_t *number)
{
    size_t length = strlen(text);

    if (length && text[length - 1] == ']')
        text[length - 1] = '\0';
    return count_parse(text, number);
}

static int add_range(char *text, struct task_ranges *ranges)
{
    char *step = text + (*text == '[');
    char *last = strsep(&step, ":");
    char *first = strsep(&last, "-");
    struct task_range range = {.step = 1};

    if (parse_number(first, &range.first) < 0 ||
        parse_number(last ? last : first, &range.last) < 0 ||
        (step && parse_number(step, &range.step) < 0))
        return -1;
    if (range.last < range.first)
        return fail("a range must go upwards");
    if (!range.step)
        return fail("a range's step must be at least 1");
    if (ranges->count == MOST_TASKS)
        return fail("an array may have %d tasks", MOST_TASKS);
    ranges->items = memory_grow(ranges->items, ranges->count, sizeof range);
    ranges->items[ranges->count++] = range;
    return 0;
}

int task_ranges_parse(const char *text, struct task_ranges *ranges)
{
    AUTO_FREE char *copy = text_copy(text);
    char *throttle = copy;
    char *rest = strsep(&throttle, "%");

    if (throttle && parse_number(throttle, &ranges->throttle) < 0)
        return -1;
    while (rest)
        if (add_range(strsep(&rest, ","), ranges) < 0)
            return -1;
    return 0;
}

void task_ranges_free(struct task_ranges *ranges)
{
    free_pointer(&ranges->items);
    ranges->count = 0;
}

int target_parse_with_ranges(const char *text, struct target *target, struct task_ranges *ranges)
{
    const char *tasks = strchr(text, '_');

    if (!tasks || tasks[1] != '[' || text[strlen(text) - 1] != ']')
        return target_parse(text, target);

    AUTO_FREE char *id = text_copy_part(text, (size_t)(tasks - text));

    return target_parse(id, target) < 0 ? -1 : task_ranges_parse(tasks + 1, ranges);
}

static int compare(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static void sort_and_drop_repeats(struct array *array)
{
    size_t kept = 0;

    qsort(array->indexes, array->count, sizeof *array->indexes, compare);
    for (size_t i = 0; i < array->count; i++)
        if (!kept || array->indexes[i] != array->indexes[kept - 1])
            array->indexes[kept++] = array->indexes[i];
    array->count = kept;
}

int array_expand(const struct task_ranges *ranges, struct array *array)
{
    array->throttle = ranges->throttle;
    for (size_t i = 0; i < ranges->count; i++) {
        const struct task_range *range = &ranges->items[i];

        if ((int64_t)array->count + (range->last - range->first) / range->step >= MOST_TASKS)
            return fail("an array may have %d tasks", MOST_TASKS);
        for (int64_t task = range->first; task <= range->last; task += range->step) {
            array->indexes = memory_grow(array->indexes, array->count, sizeof task);
            array->indexes[array->count++] = task;
        }
    }
    if (ranges->count > 1)
        sort_and_drop_repeats(array);
    return 0;
}

int array_parse(const char *text, struct array *array)
{
    AUTO_TASK_RANGES struct task_ranges ranges = {0};

    if (task_ranges_parse(text, &ranges) < 0 || array_expand(&ranges, array) < 0)
        return fail_in("--array");
    return 0;
}

void array_free(struct array *array)
{
    free_pointer(&array->indexes);
}
