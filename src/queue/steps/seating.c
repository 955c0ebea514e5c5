#include "queue/steps/seating.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/steps/protocol.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/slots/allocator.h"

#include <unistd.h>

/* What the running steps have claimed. */
struct census {
    const struct cell *cell;
    struct book *book;
    struct portion portion;
    cpu_set_t cores;
    struct strings gpus;
};

static void census_free(struct census *census)
{
    strings_free(&census->gpus);
}

char *seating_leaf(const struct strings *entry)
{
    return text_format(STEP_LEAF_PREFIX "%s", items_text(entry, "step", ""));
}

/* Without cgroups, the launcher has seen to it. */
int seating_clear(const struct cell *cell, const struct strings *entry)
{
    AUTO_FREE char *leaf = seating_leaf(entry);

    return cgroup_tracks(cell) ? members_kill(cell, leaf, clock_now() + cell->kill_timeout) : 0;
}

static void count_step(struct strings *entry, bool is_supervised, void *context)
{
    struct census *census = context;

    if (!is_supervised && seating_clear(census->cell, entry) == 0) {
        AUTO_FREE char *leaf = seating_leaf(entry);

        cgroup_remove(census->cell, leaf);
        book_mark_lost(entry);
        book_retire(census->book, entry);
        return;
    }
    if (items_number(entry, "overlaps", false))
        return;

    AUTO_STRINGS struct strings gpus = strings_split(items_text(entry, "devices", ""), ",");
    cpu_set_t cores = cpus_parse(items_text(entry, "cores", NULL));

    census->portion.cpus += items_number(entry, "cpus", 0);
    census->portion.memory += items_number(entry, "claimed_memory", 0);
    census->portion.gpus += items_number(entry, "gpus", 0);
    CPU_OR(&census->cores, &census->cores, &cores);
    STRINGS_EACH (gpu, &gpus)
        strings_add(&census->gpus, text_copy(gpu));
}

/* A step that overlaps others takes what is free if that is enough. */
static char *choose_cores(const struct cell *cell, const cpu_set_t *taken, int64_t count)
{
    const cpu_set_t jobs = cpus_parse(cell->slots.cores);
    cpu_set_t chosen;

    if (count >= CPU_COUNT(&jobs))
        return text_copy_or_null(cell->slots.cores);

    AUTO_FREE struct topology *topology = topology_read(SYSTEM_FOLDER, &jobs);

    if (allocate_cpus(topology, taken, count, GRAIN_THREADS, &chosen) < count)
        allocate_cpus(topology, &(cpu_set_t){0}, count, GRAIN_THREADS, &chosen);
    return cpus_format(&chosen);
}

/* Those of the job's that the step may be given. */
static struct strings pool_of(const struct order *order, const struct cell *cell)
{
    const char *list = order->gpu_numbers ? order->gpu_numbers : cell->slots.gpus;

    if (order->suitable_gpus)
        list = order->suitable_gpus;
    return strings_split(list ? list : "", ",");
}

static char *choose_gpus(const struct order *order, const struct census *census, int64_t count)
{
    AUTO_STRINGS struct strings pool = pool_of(order, census->cell);
    AUTO_STRINGS struct strings chosen = {0};

    if (allocate_gpus(&pool, &census->gpus, count, &chosen) < count)
        allocate_gpus(&pool, &(struct strings){0}, count, &chosen);
    return strings_join(&chosen, ",");
}

/* Returns whether enough of the step's type are free, or -1 if the job has too few. */
static int has_gpus_of_type(const struct order *order, const struct step_share *share,
                            const struct census *census)
{
    AUTO_STRINGS struct strings pool = pool_of(order, census->cell);
    int64_t spare = 0;

    if (!order->suitable_gpus)
        return true;
    if ((int64_t)pool.count < share->given.gpus)
        return fail("Invalid generic resource (gres) specification: the job has %zu of that type",
                    pool.count);
    STRINGS_EACH (gpu, &pool)
        spare += !strings_contain(&census->gpus, gpu);
    return spare >= share->claimed.gpus;
}

static void describe(const struct order *order, const struct step_share *share,
                     const struct census *census, struct strings *entry)
{
    const struct cell *cell = census->cell;
    AUTO_FREE char *name = text_format("%.256s", items_text(&order->request, "name", ""));
    AUTO_FREE char *cores = choose_cores(cell, &census->cores, share->given.cpus);
    AUTO_FREE char *gpus = choose_gpus(order, census, share->given.gpus);
    struct process_ref self = {0};

    process_ref_of(getpid(), &self);
    items_add_number(entry, "version", 1);
    items_add(entry, "name", name);
    items_add(entry, "state", "RUNNING");
    items_add_number(entry, "started", clock_calendar());
    items_add_number(entry, "suspended_before", cell_time_suspended(cell));
    items_add_number(entry, "tasks", items_number(&order->request, "tasks", 1));
    items_add_number(entry, "time_limit", items_number(&order->request, "time", 0));
    items_add_number(entry, "cpus", share->given.cpus);
    items_add_number(entry, "memory", share->given.memory);
    items_add_number(entry, "gpus", share->given.gpus);
    items_add_number(entry, "overlaps", order->demand.overlaps);
    items_add_number(entry, "claimed_memory", share->claimed.memory);
    items_add(entry, "cores", cores);
    items_add(entry, "devices", gpus);
    items_add_number(entry, "supervisor", self.pid);
    items_add_number(entry, "supervisor_start", self.start);
}

static int try_under_lock(const struct order *order, const struct step_share *share,
                          struct census *census, struct strings *entry)
{
    int64_t number = book_next_number(census->book);

    if (number >= MOST_STEPS_OF_JOB)
        return fail("Step limit reached for this job: it may have %d", MOST_STEPS_OF_JOB);
    if (number < 0 || book_each_running(census->book->folder, count_step, census) < 0)
        return -1;

    int has_gpus = has_gpus_of_type(order, share, census);

    if (has_gpus < 0)
        return -1;
    if (!has_gpus || !step_share_fits(share, census->portion, order->whole))
        return 0;
    strings_free(entry);
    items_add_number(entry, "step", number);
    describe(order, share, census, entry);
    return book_add(census->book, entry) < 0 ? -1 : 1;
}

int seating_try(const struct order *order, const struct step_share *share, const struct cell *cell,
                struct book *book, struct strings *entry)
{
    __attribute__((cleanup(census_free))) struct census census = {cell, book};

    if (book_lock(book) < 0)
        return -1;

    int result = try_under_lock(order, share, &census, entry);

    book_unlock(book);
    return result;
}
