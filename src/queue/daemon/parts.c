#include "queue/daemon/parts.h"

#include "base/error.h"
#include "base/memory.h"
#include "queue/store/jobs.h"

#include <stdlib.h>
#include <sys/param.h>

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
        return fail("a request may name %d ranges of tasks; with a step, each task is one",
                    MOST_PARTS);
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

static int lowest_first(const void *one, const void *other)
{
    int64_t a = ((const struct id_range *)one)->first;
    int64_t b = ((const struct id_range *)other)->first;

    return (a > b) - (a < b);
}

static void merge(struct parts *parts)
{
    size_t kept = 1;

    if (parts->count < 2)
        return;
    qsort(parts->items, parts->count, sizeof *parts->items, lowest_first);
    for (size_t i = 1; i < parts->count; i++) {
        struct id_range *last = &parts->items[kept - 1];

        if (parts->items[i].first <= last->last + 1)
            last->last = MAX(last->last, parts->items[i].last);
        else
            parts->items[kept++] = parts->items[i];
    }
    parts->count = kept;
}

/* While an array is being stored, it has its first tasks and its last: see admission.c. */
static bool reach_past_stored_tasks(struct id_range jobs, const struct task_ranges *tasks)
{
    AUTO_JOB struct job last = {0};
    struct task_range above = {0, INT64_MAX, 1};
    struct id_range stored = {0};

    if (!tasks->count || !jobs_read(jobs.last, &last) || !(last.wait_reasons & WAIT_ADMISSION))
        return false;
    for (size_t i = 0; i < tasks->count; i++)
        above.first = MAX(above.first, tasks->items[i].last);
    return !jobs_resolve_tasks(jobs.submission, above, &stored) || stored.first == last.id;
}

int parts_find(int64_t array, struct id_range jobs, const struct task_ranges *tasks,
               struct parts *parts)
{
    struct search search = {array, parts};

    if (reach_past_stored_tasks(jobs, tasks))
        return fail("the array is still being stored; try again");
    if (!tasks->count)
        add(parts, jobs);
    for (size_t i = 0; i < tasks->count; i++)
        if (add_range(&search, tasks->items[i]) < 0)
            return -1;
    merge(parts);
    return 0;
}

bool parts_contain(const struct parts *parts, int64_t id)
{
    for (size_t i = 0; i < parts->count; i++)
        if (id >= parts->items[i].first && id <= parts->items[i].last)
            return true;
    return false;
}

void parts_free(struct parts *parts)
{
    free_pointer(&parts->items);
    parts->count = 0;
}
