#include "queue/model/ids.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

int target_parse(const char *text, struct target *target)
{
    const char *task = strchr(text, '_');
    AUTO_FREE char *id = text_copy_part(text, strcspn(text, "_"));

    target->task = NO_TASK;
    if (count_parse(id, &target->id) < 0 || !target->id ||
        (task && !text_equal(task, "_*") && count_parse(task + 1, &target->task) < 0))
        return fail("'%.40s' is not a job's id, such as 12 or 12_3", text);
    return 0;
}

char *target_format(struct target target)
{
    if (target.task == NO_TASK)
        return text_format("%" PRId64, target.id);
    return text_format("%" PRId64 "_%" PRId64, target.id, target.task);
}

char *targets_next(char **rest, const char *separators)
{
    char *part = *rest;
    bool in_brackets = false;

    *rest = NULL;
    for (char *at = part; *at; at++) {
        if (*at == '[' || *at == ']') {
            in_brackets = *at == '[';
        } else if (!in_brackets && strchr(separators, *at)) {
            *at = '\0';
            *rest = at + 1;
            break;
        }
    }
    return part;
}

void ids_add(struct ids *ids, int64_t id)
{
    ids->items = memory_grow(ids->items, ids->count, sizeof id);
    ids->items[ids->count++] = id;
}

void ids_free(struct ids *ids)
{
    free_pointer(&ids->items);
    ids->count = 0;
}
