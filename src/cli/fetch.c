#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/holdings.h"
#include "cli/commands.h"
#include "cli/places.h"
#include "linux/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is there is never replaced. A scratch's folders are as open as /tmp, so this one is not. The
 * files may be another user's, who must not choose where root puts them, by a link or otherwise. */
static int make_or_take(const char *folder, bool *made)
{
    struct stat status;

    *made = mkdir(folder, 0700) == 0;
    if (!*made && errno != EEXIST)
        return fail_errno("cannot make %s", folder);

    AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fstat(fd, &status) < 0)
        return fail("%s is there already, and is a link or a file", folder);
    if (geteuid() == 0 && trust_owner(folder, &status) < 0)
        return -1;
    if (!folder_is_empty(path_of_fd(fd).text))
        return fail_with(EEXIST, "%s is there already", folder);
    return TAKE_FD(fd);
}

static int fetch_one(const struct config *config, const struct place *place,
                     const struct strings *holding, const char *destination, bool has_company)
{
    const char *name = items_text(holding, "name", "");
    AUTO_FREE char *folder = path_tidy(destination);
    bool made = false;
    AUTO_CLOSE int fd = make_or_take(folder, &made);

    if (fd < 0 ? error_code() == EEXIST : has_company) {
        close_fd(&fd);
        text_replace(&folder, path_join(destination, name));
        fd = make_or_take(folder, &made);
    }
    if (fd < 0)
        return -1;

    /* By a name that our children can use too. */
    AUTO_FREE char *opened = text_format("/proc/%d/fd/%d", (int)getpid(), fd);

    if (place->fetch(config, holding, opened) == 0) {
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
