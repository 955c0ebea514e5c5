#include "cell/holdings.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "cell/survey.h"
#include "linux/tool.h"
#include "record/store.h"
#include "resource/scratch/scratch.h"

#include <errno.h>
#include <inttypes.h>

struct listing {
    const struct config *config;
    int64_t uid;
    struct strings *items;
};

/* A cell has its bare id for a name only until it is retired. When in doubt: yes. */
static bool has_later_run(const struct config *config, const struct cell *held)
{
    AUTO_CELL struct cell *current = NULL;

    if (store_open(config, held->id, &current) < 0)
        return error_code() != ENOENT;
    return !text_equal(current->generation, held->generation);
}

static void add_if_held(struct cell *cell, enum cell_state state, void *context)
{
    const struct listing *listing = context;
    struct strings *items = listing->items;

    if (state != CELL_HELD || (listing->uid != 0 && listing->uid != cell->user.uid))
        return;

    AUTO_FREE char *address = hold_address(cell);
    AUTO_FREE char *user = user_name(&cell->user);
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *task = staging_task_name(&cell->staging);

    items_add(items, "name", cell->name);
    items_add(items, "id", cell->id);
    items_add(items, "task", task);
    items_add(items, "node", cell->node);
    items_add(items, "address", address);
    items_add_number(items, "uid", cell->user.uid);
    items_add(items, "user", user);
    items_add(items, "reason", hold_reason(cell));
    items_add_number(items, "bytes", cell->hold.bytes);
    items_add_number(items, "since", cell->hold.since);
    items_add(items, "path", path);
    items_add_number(items, "expendable", hold_is_expendable(cell));
    items_add_number(items, "has_later_run", has_later_run(listing->config, cell));
    if (cell->hold.expiry)
        items_add_number(items, "expires", cell->hold.since + cell->hold.expiry);
}

int holdings_list(const struct config *config, int64_t uid, const char *id, struct strings *items)
{
    return survey_cells(config, &(struct survey){.id = id,
                                                 .with_orphans = true,
                                                 .visit = add_if_held,
                                                 .context = &(struct listing){config, uid, items}});
}

static void add_to_total(struct cell *cell, enum cell_state state, void *context)
{
    struct held_total *total = context;

    if (state != CELL_HELD)
        return;
    total->cells++;
    total->bytes += cell->hold.bytes;
    total->expendable_bytes += hold_is_expendable(cell) ? cell->hold.bytes : 0;
}

struct held_total holdings_add_up(const struct config *config)
{
    struct held_total total = {0};

    survey_cells(
        config, &(struct survey){
                    .only_retired = true, .quiet = true, .visit = add_to_total, .context = &total});
    return total;
}

char *holdings_describe(const struct held_total *total)
{
    if (!total->cells)
        return text_copy("no scratch is held");
    return text_format("%s of scratch is held for %" PRId64
                       " job%s, and %s of that can make way; see `jobcell held`",
                       size_format(total->bytes).text, total->cells, total->cells == 1 ? "" : "s",
                       size_format(total->expendable_bytes).text);
}

void holdings_make_readable(const struct strings *holding, const struct user *owner)
{
    /* A folder is opened at once, so that find can go into it. */
    AUTO_STRINGS struct strings words =
        strings_split("find . -xdev -type d ! -perm -u=rx -exec chmod u+rx {} ; "
                      "-o -type f ! -perm -u=r -exec chmod u+r {} +",
                      " ");

    strings_add(&words, NULL);
    tool_run(&(struct tool){.argv = (const void *)words.items,
                            .patience = HOUR,
                            .environment = (const char *const[]){"PATH=/usr/bin:/bin", NULL},
                            .user = owner,
                            .folder = items_text(holding, "path", "")});
}

bool holdings_next(const struct strings *items, struct strings *holding)
{
    size_t first = holding->items ? (size_t)(holding->items - items->items) + holding->count : 0;
    size_t end = first + 1;

    if (first >= items->count)
        return false;
    while (end < items->count && !item_value(items->items[end], "name"))
        end++;
    *holding = (struct strings){items->items + first, end - first};
    return true;
}
