#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/holdings.h"
#include "cli/commands.h"
#include "cli/places.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is there is never replaced. A scratch's folders are as open as /tmp, so this one is not. */
static int make_or_take(const char *folder, bool *made)
{
    *made = mkdir(folder, 0700) == 0;
    if (*made || (errno == EEXIST && folder_is_empty(folder)))
        return 0;
    return errno == EEXIST || access(folder, F_OK) == 0
               ? fail_with(EEXIST, "%s is there already", folder)
               : fail_errno("cannot make %s", folder);
}

static int fetch_one(const struct config *config, const struct place *place,
                     const struct strings *holding, const char *destination, bool has_company)
{
    const char *name = items_text(holding, "name", "");
    AUTO_FREE char *folder = text_copy(destination);
    bool made = false;
    int result = make_or_take(folder, &made);

    if (result < 0 ? error_code() == EEXIST : has_company) {
        text_replace(&folder, path_join(destination, name));
        result = make_or_take(folder, &made);
    }
    if (result < 0)
        return -1;
    if (place->fetch(config, holding, folder) == 0) {
        print_line("cell %s: its files are in %s", name, folder);
        return 0;
    }
    if (!folder_is_empty(folder))
        error_advise("%s has only some of the files", folder);
    else if (made)
        rmdir(folder);
    return fail_in("cell %s", name);
}

static int fetch(const struct invocation *invocation)
{
    char **operands = invocation->operands.items;
    AUTO_FREE char *node = NULL;
    const struct held_query query = places_query(&invocation->config, operands[0], &node);
    AUTO_STRINGS struct strings items = {0};
    const struct place *place = NULL;
    int undone = places_find(places, &query, &place, &items);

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
