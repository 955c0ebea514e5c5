#include "queue/model/operand.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

static int parse_one(const char *text, struct job_operand *operand)
{
    const char *step = strchr(text, '.');

    *operand = (struct job_operand){text_copy_part(text, strcspn(text, ".")), .step = WHOLE_JOB};
    if (text_equal(step, ".batch"))
        operand->step = BATCH_STEP;
    else if (step && count_parse(step + 1, &operand->step) < 0)
        return -1;
    return target_parse_with_ranges(operand->job, &operand->target, &operand->tasks);
}

int job_operands_parse(const char *word, struct job_operands *list)
{
    AUTO_FREE char *copy = text_copy(word);
    size_t before = list->count;

    for (char *rest = copy; rest;) {
        const char *part = targets_next(&rest, ", \n");

        if (!*part)
            continue;
        list->items = memory_grow(list->items, list->count, sizeof *list->items);
        if (parse_one(part, &list->items[list->count++]) < 0)
            return fail("Invalid job id %.40s", part);
    }
    /* An empty variable must not leave the filters to choose alone. */
    return list->count > before ? 0 : fail("Invalid job id %.40s", word);
}

void job_operands_free(struct job_operands *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].job);
        task_ranges_free(&list->items[i].tasks);
    }
    free_pointer(&list->items);
    list->count = 0;
}
