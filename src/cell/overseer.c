#include "cell/overseer.h"

#include "base/memory.h"

static const struct overseer *const none[] = {NULL};
static const struct overseer *const *overseers = none;

void overseers_register(const struct overseer *const *table)
{
    overseers = table;
}

struct strings overseers_job_cgroups(void)
{
    struct strings patterns = {0};

    for (size_t i = 0; overseers[i]; i++)
        strings_add(&patterns, text_copy(overseers[i]->job_cgroups));
    return patterns;
}

void overseers_watch(const struct config *config, const struct watch *watch)
{
    for (size_t i = 0; overseers[i]; i++)
        overseers[i]->watch(config, watch);
}

static const struct overseer *overseer_of(const struct policies *policies)
{
    for (size_t i = 0; overseers[i]; i++)
        if (text_equal(overseers[i]->name, policies->overseer))
            return overseers[i];
    return NULL;
}

int overseer_tell_destroy(struct cell *cell)
{
    const struct overseer *overseer = overseer_of(&cell->policies);

    return overseer ? overseer->on_destroy(cell) : 0;
}

void overseer_tell_stuck(struct cell *cell)
{
    const struct overseer *overseer = overseer_of(&cell->policies);

    if (overseer)
        overseer->on_stuck(cell);
}

int overseer_tell_clean(struct cell *cell)
{
    const struct overseer *overseer = overseer_of(&cell->policies);

    return overseer ? overseer->on_clean(cell) : 0;
}

void overseer_tell_undelivered(struct cell *cell)
{
    const struct overseer *overseer = overseer_of(&cell->policies);

    if (overseer)
        overseer->on_undelivered(cell);
}

void overseer_tell_held(struct cell *cell)
{
    const struct overseer *overseer = overseer_of(&cell->policies);

    if (overseer)
        overseer->on_held(cell);
}
