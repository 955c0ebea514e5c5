#include "cell/eviction.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/survey.h"
#include "linux/disk.h"
#include "record/bulletin.h"
#include "record/record.h"
#include "record/store.h"

#include <stdlib.h>
#include <sys/param.h>

struct candidates {
    const struct config *config;
    struct candidate {
        char *name;
        int64_t since;
        int64_t bytes;
    } * items;
    size_t count;
    int64_t bytes;
};

static void add_candidate(struct cell *cell, enum cell_state state, void *context)
{
    struct candidates *all = context;

    if (state != CELL_HELD || !hold_is_expendable(cell) ||
        !text_equal(cell->scratch.base, all->config->base_path))
        return;
    all->bytes += cell->hold.bytes;
    all->items = memory_grow(all->items, all->count, sizeof *all->items);
    all->items[all->count++] =
        (struct candidate){text_copy(cell->name), cell->hold.since, cell->hold.bytes};
}

static int oldest_first(const void *one, const void *other)
{
    int64_t difference =
        ((const struct candidate *)one)->since - ((const struct candidate *)other)->since;

    return (difference > 0) - (difference < 0);
}

/* Without MinFree, what the failed job wrote is the best guess at what the next one needs. */
static bool is_short(const struct config *config, int64_t guess)
{
    struct disk disk;

    if (disk_look(config->base_path, &disk) < 0 || disk.is_read_only ||
        (config->base_is_mount && disk.is_root))
        return false;
    return disk_check_room(config->base_path, &disk) < 0 ||
           disk.free < (config->min_free ? config->min_free
                                         : MAX(disk.size / 10, MIN(guess, disk.size / 2)));
}

static int evict(const struct config *config, const char *name)
{
    AUTO_CELL struct cell *cell = NULL;

    if (store_open(config, name, &cell) < 0 ||
        cell_claim(cell, clock_now() + cell->kill_timeout) < 0)
        return -1;
    /* Another has made the room that we want too. */
    if (record_is_gone(cell) || cell->state != CELL_HELD)
        return 0;
    log_for_system("cell %s: its %s of held scratch makes way for other jobs", cell->name,
                   size_format(cell->hold.bytes).text);
    if (hold_release(cell) < 0 || cell_teardown(cell, &(struct teardown){.unattended = true}) < 0)
        return -1;
    bulletin_count(config, BULLETIN_EVICTED);
    return 0;
}

bool evict_to_make_room(const struct config *config, int64_t wanted)
{
    struct candidates all = {config};
    bool has_evicted = false;

    if (*config->base_path != '/' || (!wanted && !is_short(config, INT64_MAX)))
        return false;
    survey_cells(config,
                 &(struct survey){
                     .only_retired = true, .quiet = true, .visit = add_candidate, .context = &all});
    if (wanted > all.bytes)
        wanted = 0;
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, oldest_first);
    for (size_t i = 0; i < all.count; i++) {
        const struct candidate *candidate = &all.items[i];

        if ((wanted > 0 || is_short(config, candidate->bytes)) &&
            evict(config, candidate->name) == 0) {
            wanted -= candidate->bytes;
            has_evicted = true;
        }
        free(candidate->name);
    }
    free(all.items);
    return has_evicted;
}
