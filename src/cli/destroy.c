#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/holdings.h"
#include "cell/survey.h"
#include "cell/sweep.h"
#include "cli/commands.h"
#include "cli/places.h"
#include "command/options.h"

#include <stdlib.h>
#include <string.h>

static void notice(struct cell *cell, enum cell_state state, void *found)
{
    (void)cell, (void)state;
    *(bool *)found = true;
}

/* To `fetch`, the same id is the whole array. */
static void tell_if_id_is_arrays(const struct held_query *query, const struct strings *holding)
{
    const char *task = items_text(holding, "task", "");
    AUTO_FREE char *array = text_format("%s_", query->id);

    if (!query->means_only_tasks && text_after(task, array))
        log_line("cell %s was task %s alone; `jobcell destroy '%s*'` is for all the tasks",
                 query->id, task, array);
}

/* Returns how many things are left undone. */
static int destroy_held(const struct place *const *among, const struct held_query *query)
{
    AUTO_STRINGS struct strings items = {0};
    const struct place *place = NULL;
    int undone = places_find(among, query, &place, &items);

    for (struct strings one = {0}; holdings_next(&items, &one);) {
        const char *name = items_text(&one, "name", "");

        if (items_number(&one, "has_later_run", false) && !text_equal(name, query->id)) {
            log_line("cell %s, an earlier run, is still held", name);
            undone += query->means_only_tasks;
        } else if (place->destroy(query->config, &one) < 0) {
            log_error();
            undone++;
        } else {
            tell_if_id_is_arrays(query, &one);
        }
    }
    return undone;
}

static bool could_be_elsewhere(const struct held_query *query)
{
    for (const struct place *const *place = places + 1; *place; place++)
        if ((*place)->applies(query))
            return true;
    return false;
}

static bool is_here(const struct held_query *query)
{
    bool found = false;

    return places[0]->applies(query) &&
           (survey_cells(query->config,
                         &(struct survey){query->id, .with_orphans = true, .quiet = true,
                                          .visit = notice, .context = &found}) < 0 ||
            found);
}

/* A job may name a cell of its own after itself. That is not its earlier run's held scratch. */
static bool names_own_job(const char *id)
{
    const char *array = getenv("SLURM_ARRAY_JOB_ID");
    const char *index = getenv("SLURM_ARRAY_TASK_ID");
    AUTO_FREE char *task = array && index ? text_format("%s_%s", array, index) : NULL;

    return text_equal(id, getenv("SLURM_JOB_ID")) || text_equal(id, getenv("JOBCELL_ID")) ||
           text_equal(id, task);
}

static bool looks_like_task(const char *id)
{
    return strchr(id, '_') && !id[strspn(id, "0123456789_")];
}

static int destroy(const struct invocation *invocation)
{
    AUTO_FREE char *words = NULL;
    const struct held_query query =
        places_query(&invocation->config, invocation->operands.items[0], &words);

    if (query.means_only_tasks ||
        (looks_like_task(query.id) && !names_own_job(query.id) && !is_here(&query)))
        return command_status(destroy_held(places, &query));
    if (could_be_elsewhere(&query) && !names_own_job(query.id) && !is_here(&query))
        return command_status(destroy_held(places + 1, &query));
    if (query.config->machines_state_dir && !is_here(&query)) {
        error_set(EACCES, "you have no cell %s, and only root can end those in %s", query.id,
                  query.config->machines_state_dir);
        return command_status(-1);
    }
    return command_status(sweep_destroy(query.config, query.id));
}

const struct command destroy_command = {
    .name = "destroy",
    .synopsis = "ID",
    .summary = "End a cell and release all that it has",
    .operands = 1,
    .takes_node = true,
    .main = destroy,
};
