#include "queue/daemon/parts.h"

#include "base/error.h"
#include "base/memory.h"
#include "queue/store/jobs.h"

#define MOST_PARTS 1000

struct search {
    int64_t array;
    struct parts *parts;
    int64_t tried;
    int64_t named; /* tasks, each as often as a range has it */
};

static void add(struct parts *parts, struct id_range jobs)
{
    parts->items = memory_grow(parts->items, parts->count, sizeof jobs);
    parts->items[parts->count++] = jobs;
}

static int add_tasks(struct search *search, struct task_range tasks)
{
    struct id_range jobs = {0};

    if (++search->tried > MOST_PARTS)
        return fail("a request may name %d ranges of tasks", MOST_PARTS);
    if (!jobs_resolve_tasks(search->array, tasks, &jobs))
        return 0;
    search->named += jobs.last - jobs.first + 1;
    if (search->named > MOST_TASKS)
        return fail("a request may name %d tasks; its ranges overlap", MOST_TASKS);
    add(search->parts, jobs);
    return 0;
}

static int add_range(struct search *search, struct task_range range)
{
    if (range.step == 1)
        return add_tasks(search, range);
    for (int64_t task = range.first; task <= range.last; task += range.step)
        if (add_tasks(search, (struct task_range){task, task, 1}) < 0)
            return -1;
    return 0;
}

int parts_find(int64_t array, struct id_range jobs, const struct task_ranges *tasks,
               struct parts *parts)
{
    struct search search = {array, parts};

    if (!jobs.submission)
        return fail("the request names no job");
    if (!tasks->count)
        add(parts, jobs);
    for (size_t i = 0; i < tasks->count; i++)
        if (add_range(&search, tasks->items[i]) < 0)
            return -1;
    return 0;
}

void parts_free(struct parts *parts)
{
    free_pointer(&parts->items);
    parts->count = 0;
}
