#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/holdings.h"
#include "cli/commands.h"
#include "cli/landing.h"
#include "cli/places.h"

#include <errno.h>

/* What is there is never replaced. */
static int choose_landing(const char *destination, const char *name, bool has_company,
                          struct landing *landing)
{
    AUTO_FREE char *folder = path_tidy(destination);
    AUTO_FREE char *inside = path_join(destination, name);
    int result = landing_open(folder, name, landing);
    bool goes_inside = result < 0 ? error_code() == EEXIST : has_company;

    if (!goes_inside)
        return result;
    landing_close(landing);
    return landing_open(inside, name, landing);
}

static int fetch_one(const struct config *config, const struct place *place,
                     const struct strings *holding, const char *destination, bool has_company)
{
    const char *name = items_text(holding, "name", "");
    const char *task = items_text(holding, "task", NULL);
    AUTO_FREE char *subject = task ? text_format("%s (task %s)", name, task) : text_copy(name);
    AUTO_LANDING struct landing landing = {.fd = -1};
    AUTO_FREE char *part = choose_landing(destination, name, has_company, &landing) < 0
                               ? NULL
                               : landing_begin(&landing);

    if (!part)
        return -1;
    if (place->fetch(config, holding, part) < 0 || landing_complete(&landing) < 0) {
        landing_give_up(&landing);
        return fail_in("cell %s", subject);
    }
    print_line("cell %s: its files are in %s", subject, landing.folder);
    return 0;
}

static int fetch(const struct invocation *invocation)
{
    char **operands = invocation->operands.items;
    AUTO_FREE char *words = NULL;
    struct held_query query = places_query(&invocation->config, operands[0], &words);
    AUTO_STRINGS struct strings items = {0};
    const struct place *place = NULL;

    query.means_whole_array = true;

    int undone = places_find(places, &query, &place, &items);

    if (!place && undone)
        return EXIT_NOT_DONE;
    if (!place) {
        error_set(0, "found no held cell %s of yours; see `jobcell held`", operands[0]);
        return command_fail(EXIT_NOT_DONE);
    }
    for (struct strings one = {0}; holdings_next(&items, &one);) {
        if (fetch_one(query.config, place, &one, operands[1], one.count < items.count) < 0) {
            log_error();
            undone++;
        }
    }
    return command_status(undone);
}

const struct command fetch_command = {
    .name = "fetch",
    .synopsis = "ID DEST",
    .summary = "Copy held scratch into a folder",
    .operands = 2,
    .takes_node = true,
    .main = fetch,
};
