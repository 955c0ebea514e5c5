#include "cell/results/staging.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/results/transfer.h"
#include "linux/event.h"
#include "record/record.h"

#include <string.h>
#include <sys/stat.h>

int staging_check_cell_path(const char *path)
{
    return *path == '/'
               ? 0
               : fail("'%s' is in the cell, so it must be absolute, like /tmp/%s", path, path);
}

/* The host's path may have colons in it. */
static int split(const char *pair, bool inwards, struct strings *paths)
{
    const char *colon = inwards ? strrchr(pair, ':') : strchr(pair, ':');

    if (!colon || colon == pair || !colon[1])
        return fail("'%s' is not SOURCE:DEST", pair);
    strings_add(paths, text_copy_part(pair, (size_t)(colon - pair)));
    strings_add(paths, text_copy(colon + 1));
    return staging_check_cell_path(paths->items[paths->count - (inwards ? 1 : 2)]);
}

/* Whoever copies may be in another folder, and must choose the same place each time. */
static int settle_destination(const struct cell *cell, char **destination)
{
    struct stat status;
    char *absolute = path_absolute(*destination);

    if (!absolute)
        return -1;
    text_replace(destination, absolute);
    if (!cell->policies.stages_in_late && absolute[strlen(absolute) - 1] != '/' &&
        stat(absolute, &status) == 0 && S_ISDIR(status.st_mode))
        text_replace(destination, text_format("%s/", absolute));
    return 0;
}

int staging_check(const struct strings *ins, const struct strings *outs)
{
    AUTO_STRINGS struct strings paths = {0};

    STRINGS_EACH (pair, ins)
        if (split(pair, true, &paths) < 0)
            return fail_in("--stage-in");
    STRINGS_EACH (pair, outs)
        if (split(pair, false, &paths) < 0)
            return fail_in("--stage-out");
    return 0;
}

int staging_resolve(struct cell *cell, const struct strings *ins, const struct strings *outs)
{
    STRINGS_EACH (pair, ins)
        if (split(pair, true, &cell->staging.ins) < 0)
            return fail_in("--stage-in");
    STRINGS_EACH (pair, outs)
        if (split(pair, false, &cell->staging.outs) < 0 ||
            settle_destination(cell, &cell->staging.outs.items[cell->staging.outs.count - 1]) < 0)
            return fail_in("--stage-out");
    return 0;
}

int staging_copy_in(struct cell *cell)
{
    char **paths = cell->staging.ins.items;

    for (size_t i = 0; i + 1 < cell->staging.ins.count; i += 2)
        if (transfer(cell, TRANSFER_IN, paths[i], paths[i + 1]) < 0)
            return fail_in("--stage-in");
    return 0;
}

void staging_copy_out(struct cell *cell)
{
    char **paths = cell->staging.outs.items;
    /* After a power cut the files may be torn, and must not replace good ones. */
    bool failed = cell->rebooted;

    if (cell->staging.out != STAGE_OUT_DUE)
        return;
    /* What ended the job is no reason to give up its results. */
    event_clear_interruption();
    for (size_t i = 0; !cell->rebooted && i + 1 < cell->staging.outs.count; i += 2) {
        if (transfer(cell, TRANSFER_OUT, paths[i], paths[i + 1]) < 0) {
            log_line("cell %s: --stage-out to %s: %s", cell->id, paths[i + 1], error_text());
            failed = true;
        }
    }
    cell->staging.out = failed ? STAGE_OUT_FAILED : STAGE_OUT_NONE;
    record_note(cell, &cell->staging.out);
}
