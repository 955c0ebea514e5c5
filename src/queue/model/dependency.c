#include "queue/model/dependency.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "queue/model/array.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *name;
    enum verdict verdicts[ALL_ENDED + 1]; /* by headway */
    bool needs_target;
} kinds[DEPENDENCY_KINDS] = {
    [AFTER_START] = {"after", {NOT_YET, MET, MET, MET}},
    [AFTER_END] = {"afterany", {NOT_YET, NOT_YET, MET, MET}},
    [AFTER_SUCCESS] = {"afterok", {NOT_YET, NOT_YET, MET, NEVER_MET}, true},
    [AFTER_FAILURE] = {"afternotok", {NOT_YET, NOT_YET, NEVER_MET, MET}, true},
    [AFTER_CORRESPONDING] = {"aftercorr", {NOT_YET, NOT_YET, MET, NEVER_MET}},
    /* A job has not ended before its stage-out has. */
    [AFTER_STAGE_OUT] = {"afterburstbuffer", {NOT_YET, NOT_YET, MET, MET}},
    [SINGLETON] = {"singleton", {NOT_YET, NOT_YET, MET, MET}},
};

static int refuse(const char *kind)
{
    return fail("cannot honour the dependency '%.40s': there are after, afterany, afterok, "
                "afternotok, aftercorr and afterburstbuffer, with ids, and singleton",
                kind);
}

const char *dependency_kind_name(enum dependency_kind kind)
{
    return kinds[kind].name;
}

bool dependency_kind_needs_target(enum dependency_kind kind)
{
    return kinds[kind].needs_target;
}

int dependency_kind_parse(const char *name, enum dependency_kind *kind)
{
    for (enum dependency_kind each = 0; name && each < DEPENDENCY_KINDS; each++) {
        if (strcasecmp(kinds[each].name, name) == 0) {
            *kind = each;
            return 0;
        }
    }
    return refuse(name ? name : "");
}

/* What squeue shows, such as afterok:12(unfulfilled), may be given again. */
static void drop_remark(char *text)
{
    char *remark = strchr(text, '(');

    if (remark && strchr(remark, ')') == remark + strlen(remark) - 1)
        *remark = '\0';
}

static int add(struct dependency dependency, struct dependencies *list)
{
    if (list->count == MOST_DEPENDENCIES)
        return fail("a job may depend on %d others", MOST_DEPENDENCIES);
    list->items = memory_grow(list->items, list->count, sizeof dependency);
    list->items[list->count++] = dependency;
    return 0;
}

/* A task that is named twice counts twice, so that the limit bounds the work too. */
static int add_tasks(struct task_range tasks, struct dependency dependency,
                     struct dependencies *list)
{
    for (int64_t task = tasks.first; task <= tasks.last; task += tasks.step) {
        dependency.target.task = task;
        if (add(dependency, list) < 0)
            return -1;
    }
    return 0;
}

/* As in Slurm, a delay stays for the ids that follow it. */
static int add_target(char *text, struct dependency *dependency, struct dependencies *list)
{
    AUTO_TASK_RANGES struct task_ranges ranges = {0};
    int64_t minutes = 0;

    drop_remark(text);
    if (target_parse_with_ranges(strsep(&text, "+"), &dependency->target, &ranges) < 0)
        return -1;
    if (text && (count_parse(text, &minutes) < 0 || !minutes))
        return fail("'+%.40s' is not a delay in minutes, such as +5", text);
    if (text)
        dependency->delay = minutes * MINUTE;
    for (size_t i = 0; i < ranges.count; i++)
        if (add_tasks(ranges.items[i], *dependency, list) < 0)
            return -1;
    return ranges.count ? 0 : add(*dependency, list);
}

static int add_condition(char *condition, struct dependencies *list)
{
    char *name = targets_next(&condition, ":");
    struct dependency dependency = {AFTER_END, {0, NO_TASK}};

    if (!condition && isdigit((unsigned char)*name))
        return add_target(name, &dependency, list);
    drop_remark(name);
    if (dependency_kind_parse(name, &dependency.kind) < 0)
        return -1;
    if (dependency.kind == SINGLETON)
        return condition ? fail("the dependency singleton takes no ids") : add(dependency, list);
    if (!condition)
        return refuse(name);
    while (condition)
        if (add_target(targets_next(&condition, ":"), &dependency, list) < 0)
            return -1;
    return 0;
}

int dependencies_parse(const char *text, struct dependencies *list)
{
    AUTO_FREE char *copy = text_copy(text);

    if (text_equal(text, "0"))
        return 0;
    list->any_of = strchr(text, '?');
    for (char *rest = copy; rest;) {
        char *condition = targets_next(&rest, ",?");

        if (*condition && add_condition(condition, list) < 0)
            return -1;
    }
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

struct tally tally_join(struct tally first, struct tally second)
{
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        first.has[verdict] |= second.has[verdict];
    first.any_of |= second.any_of;
    return first;
}

enum verdict tally_judge(struct tally tally)
{
    enum verdict decisive = tally.any_of ? MET : NEVER_MET;

    if (tally.has[decisive])
        return decisive;
    if (tally.has[NOT_YET])
        return NOT_YET;
    return tally.any_of ? NEVER_MET : MET;
}
