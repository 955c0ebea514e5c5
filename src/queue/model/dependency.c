#include "queue/model/dependency.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

#define MOST_DEPENDENCIES 10000

static const struct {
    const char *name;
    enum verdict verdicts[ALL_ENDED + 1]; /* by headway */
} kinds[DEPENDENCY_KINDS] = {
    [AFTER_START] = {"after", {NOT_YET, MET, MET, MET}},
    [AFTER_END] = {"afterany", {NOT_YET, NOT_YET, MET, MET}},
    [AFTER_SUCCESS] = {"afterok", {NOT_YET, NOT_YET, MET, NEVER_MET}},
    [AFTER_FAILURE] = {"afternotok", {NOT_YET, NOT_YET, NEVER_MET, MET}},
};

static int refuse(const char *kind)
{
    return fail("cannot honour the dependency '%.40s': there are after, afterany, afterok and "
                "afternotok, with ids",
                kind);
}

const char *dependency_kind_name(enum dependency_kind kind)
{
    return kinds[kind].name;
}

int dependency_kind_parse(const char *name, enum dependency_kind *kind)
{
    for (enum dependency_kind each = 0; each < DEPENDENCY_KINDS; each++) {
        if (text_equal(kinds[each].name, name)) {
            *kind = each;
            return 0;
        }
    }
    return refuse(name ? name : "");
}

static int add_condition(char *condition, struct dependencies *list)
{
    const char *name = strsep(&condition, ":");
    struct dependency dependency = {0};

    if (dependency_kind_parse(name, &dependency.kind) < 0 || !condition || strpbrk(condition, "?+"))
        return refuse(name);
    for (const char *id = strsep(&condition, ":"); id; id = strsep(&condition, ":")) {
        if (target_parse(id, &dependency.target) < 0)
            return -1;
        if (list->count == MOST_DEPENDENCIES)
            return fail("a job may depend on %d others", MOST_DEPENDENCIES);
        list->items = memory_grow(list->items, list->count, sizeof dependency);
        list->items[list->count++] = dependency;
    }
    return 0;
}

int dependencies_parse(const char *text, struct dependencies *list)
{
    AUTO_STRINGS struct strings conditions = strings_split(text, ",");

    STRINGS_EACH (condition, &conditions)
        if (add_condition(condition, list) < 0)
            return -1;
    return list->count ? 0 : fail("the dependency names no job");
}

void dependencies_free(struct dependencies *list)
{
    free_pointer(&list->items);
    list->count = 0;
}

enum verdict dependency_judge(enum dependency_kind kind, enum headway headway)
{
    return kinds[kind].verdicts[headway];
}
