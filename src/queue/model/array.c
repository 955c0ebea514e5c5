#include "queue/model/array.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

static int add_range(char *range, struct array *array)
{
    char *step_text = range;
    char *last_text = strsep(&step_text, ":");
    const char *first_text = strsep(&last_text, "-");
    int64_t first = 0;
    int64_t last = 0;
    int64_t step = 1;

    if (count_parse(first_text, &first) < 0 ||
        count_parse(last_text ? last_text : first_text, &last) < 0 ||
        (step_text && count_parse(step_text, &step) < 0))
        return -1;
    if (last < first || !step)
        return fail("a range must go upwards");
    if ((int64_t)array->count + (last - first) / step >= MOST_TASKS)
        return fail("an array may have %d tasks", MOST_TASKS);
    for (; first <= last; first += step) {
        array->indexes = memory_grow(array->indexes, array->count, sizeof first);
        array->indexes[array->count++] = first;
    }
    return 0;
}

static int compare(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

int array_parse(const char *text, struct array *array)
{
    AUTO_FREE char *copy = text_copy(text);
    char *throttle = copy;
    char *ranges = strsep(&throttle, "%");
    size_t kept = 0;

    if (throttle && count_parse(throttle, &array->throttle) < 0)
        return fail_in("--array");
    for (char *range = strsep(&ranges, ","); range; range = strsep(&ranges, ","))
        if (add_range(range, array) < 0)
            return fail_in("--array");
    qsort(array->indexes, array->count, sizeof *array->indexes, compare);
    for (size_t i = 0; i < array->count; i++)
        if (!kept || array->indexes[i] != array->indexes[kept - 1])
            array->indexes[kept++] = array->indexes[i];
    array->count = kept;
    return 0;
}

void array_free(struct array *array)
{
    free_pointer(&array->indexes);
}
