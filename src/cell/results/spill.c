#include "cell/results/spill.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/results/staging.h"
#include "cell/results/transfer.h"
#include "resource/scratch/annex.h"
#include "resource/scratch/scratch.h"

#include <string.h>

static bool must_move(const struct cell *cell, const char *dir)
{
    if (text_equal(dir, SHM))
        return cell->staging.out != STAGE_OUT_NONE && staging_takes_from(cell, SHM) &&
               (cell->namespaces.mount || cell->rebooted);
    return folder_home(cell, dir) != HOME_SCRATCH || scratch_is_in_memory(&cell->scratch);
}

static bool is_in_memory(const struct cell *cell, const char *dir)
{
    return must_move(cell, dir) && folder_home(cell, dir) != HOME_ANNEX;
}

bool spill_is_needed(const struct cell *cell)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (must_move(cell, dir))
            return true;
    return false;
}

bool spill_has_results_in_memory(const struct cell *cell)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (is_in_memory(cell, dir) && staging_takes_from(cell, dir))
            return true;
    return scratch_is_in_memory(&cell->scratch);
}

static int make_subfolders(const void *context, progress_count *progress)
{
    const struct cell *cell = context;
    AUTO_FREE char *scratch = scratch_path(cell);

    (void)progress;
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *subfolder = path_join(scratch, dir);

        if (must_move(cell, dir) && folder_make_all(subfolder, 01777) < 0)
            return -1;
    }
    return 0;
}

static int spill_to_host(struct cell *cell, const char *dir, const char *contents)
{
    AUTO_FREE char *scratch = scratch_path(cell);
    AUTO_FREE char *destination = text_format("%s%s/", scratch, dir);

    if (scratch_errand(cell,
                       (struct errand){"preparing", make_subfolders, cell, cell->kill_timeout}) < 0)
        return -1;
    return transfer(cell, &(struct transfer){TRANSFER_SPILL, contents, destination});
}

/* A volume can be reached only through the cell's private folders. */
static int spill_into_volume(struct cell *cell, const char *dir, const char *contents)
{
    AUTO_FREE char *name = text_copy(dir + 1);

    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '-';
    STRINGS_EACH (other, &cell->namespaces.dirs) {
        AUTO_FREE char *destination = text_format("%s/%s-%s/", other, name, cell->generation);

        if (folder_home(cell, other) == HOME_SCRATCH)
            return transfer(cell, &(struct transfer){TRANSFER_SPILL_INSIDE, contents, destination});
    }
    return fail("it has no private folder on its volume");
}

int spill(struct cell *cell, bool memory_is_lost)
{
    bool has_volume = !scratch_is_visible(cell) && !scratch_is_in_memory(&cell->scratch);

    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *contents = text_format("%s/.", dir);

        if (!must_move(cell, dir))
            continue;
        if (memory_is_lost && is_in_memory(cell, dir))
            log_line("cell %s: what it had in %s is lost", cell->id, dir);
        else if ((has_volume ? spill_into_volume : spill_to_host)(cell, dir, contents) < 0)
            return fail_in("cannot keep its files");
    }
    return 0;
}
