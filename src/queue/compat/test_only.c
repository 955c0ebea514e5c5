#include "queue/compat/test_only.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/client/client.h"
#include "queue/client/dates.h"
#include "queue/compat/compat.h"
#include "queue/compat/option_folding.h"
#include "queue/model/amounts.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* Slurm too counts a job with no time limit as one of a year. */
#define NO_LIMIT (365 * DAY)

struct running {
    struct running_job {
        struct amounts share;
        int64_t end;
    } * jobs;
    size_t count;
};

static struct amounts amounts_of(const struct strings *items)
{
    return (struct amounts){{[CPUS] = items_number(items, "cpus", 0),
                             [MEMORY] = items_number(items, "memory", 0),
                             [GPUS] = items_number(items, "gpus", 0)}};
}

static void note_if_running(const struct strings *job, void *context)
{
    struct running *running = context;
    int64_t limit = items_number(job, "time_limit", 0);

    if (text_equal(items_text(job, "state", NULL), "PENDING"))
        return;
    running->jobs = memory_grow(running->jobs, running->count, sizeof *running->jobs);
    running->jobs[running->count++] = (struct running_job){
        amounts_of(job), items_number(job, "started", 0) + (limit ? limit : NO_LIMIT)};
}

static int latest_first(const void *one, const void *other)
{
    int64_t a = ((const struct running_job *)one)->end;
    int64_t b = ((const struct running_job *)other)->end;

    return (a < b) - (a > b);
}

/* The job waits for the last of those beside which it does not fit. */
static int64_t time_of_room(struct running *running, struct amounts room, struct amounts share)
{
    if (running->count)
        qsort(running->jobs, running->count, sizeof *running->jobs, latest_first);
    for (size_t i = 0; i < running->count; i++) {
        amounts_take(&room, running->jobs[i].share);
        if (!amounts_fit(share, room))
            return running->jobs[i].end;
    }
    return 0;
}

static struct amounts share_of(const struct spec *spec, struct amounts capacity)
{
    const struct request *request = &spec->request;

    return (struct amounts){{
        [CPUS] = spec->whole_node ? capacity.of[CPUS] : limits_whole_cpus(&request->limits),
        [MEMORY] = spec->all_memory ? capacity.of[MEMORY] : request->limits.memory,
        [GPUS] = request->gpus,
    }};
}

static int64_t clear_of_downtime(const struct spec *spec, const struct strings *node, int64_t start)
{
    int64_t begin = items_number(node, "downtime_start", NEVER);
    int64_t end = items_number(node, "downtime_end", clock_calendar() + NO_LIMIT);
    int64_t limit = spec->request.limits.time;

    if (!limit)
        limit = items_number(node, "default_time", 0);
    if (!limit)
        limit = items_number(node, "max_time", 0);
    return begin == NEVER || (limit && start + limit <= begin) ? start : MAX(start, end);
}

/* Returns the id that it would have. */
static int64_t try_submitting(const struct spec *spec)
{
    AUTO_STRINGS struct strings details = {0};
    AUTO_STRINGS struct strings answer = {0};

    spec_write(spec, &details);
    option_drop("work_dir", &details);
    items_add(&details, TRIAL_KEY, spec->work_dir);
    if (client_ask("submit", NULL, &details, &answer) < 0)
        return fail_in("allocation failure");
    return items_number(&answer, "id", 0);
}

int test_only(const struct spec *spec)
{
    AUTO_STRINGS struct strings node = {0};
    struct running running = {0};
    int64_t id = try_submitting(spec);

    if (id < 0 || client_ask("node", NULL, NULL, &node) < 0)
        return -1;

    int listed = client_each_job(NULL, false, note_if_running, &running);
    struct amounts share = share_of(spec, amounts_of(&node));
    int64_t room_at = time_of_room(&running, amounts_of(&node), share);
    int64_t earliest = MAX(spec->begin, clock_calendar());
    int64_t start = clear_of_downtime(spec, &node, MAX(room_at, earliest));

    free(running.jobs);
    if (listed < 0)
        return -1;
    warnx("Job %" PRId64 " to start at %s using %" PRId64
          " processors on nodes %s in partition " PARTITION,
          id, clock_format_iso(start).text, share.of[CPUS], items_text(&node, "node", ""));
    return 0;
}
