#include "cell/results/spill.h"

#include "base/file.h"
#include "base/memory.h"
#include "cell/results/staging.h"
#include "cell/results/transfer.h"
#include "resource/scratch/scratch.h"

static bool keeps_shm(const struct cell *cell)
{
    return cell->staging.out != STAGE_OUT_NONE && strings_contain(&cell->namespaces.dirs, SHM) &&
           staging_takes_from(cell, SHM);
}

bool spill_is_needed(const struct cell *cell)
{
    return scratch_is_in_memory(&cell->scratch) ||
           (keeps_shm(cell) && (cell->namespaces.mount || cell->rebooted));
}

static int make_subfolders(const void *cell, progress_count *progress)
{
    AUTO_FREE char *scratch = scratch_path(cell);
    AUTO_FREE char *shm = text_format("%s" SHM, scratch);

    (void)progress;
    if (keeps_shm(cell) && folder_make_all(shm, 01777) < 0)
        return -1;
    return scratch_make_subfolders(cell);
}

static int spill_to_host(struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    if (scratch_errand(cell,
                       (struct errand){"preparing", make_subfolders, cell, cell->kill_timeout}) < 0)
        return -1;
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *contents = text_format("%s/.", dir);
        AUTO_FREE char *destination = text_format("%s%s/", scratch, dir);
        bool is_wanted =
            text_equal(dir, SHM) ? keeps_shm(cell) : scratch_is_in_memory(&cell->scratch);

        if (is_wanted &&
            transfer(cell, &(struct transfer){TRANSFER_SPILL, contents, destination}) < 0)
            return -1;
    }
    return 0;
}

/* A volume can be reached only through the cell's private folders. */
static int spill_into_volume(struct cell *cell)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *destination = text_format("%s/dev-shm-%s/", dir, cell->generation);

        if (!text_equal(dir, SHM))
            return transfer(cell, &(struct transfer){TRANSFER_SPILL_INSIDE, SHM "/.", destination});
    }
    return fail("it has no private folder on its volume");
}

int spill(struct cell *cell)
{
    bool has_volume = !scratch_is_visible(cell) && !scratch_is_in_memory(&cell->scratch);

    return (has_volume ? spill_into_volume(cell) : spill_to_host(cell)) < 0
               ? fail_in("cannot keep its files")
               : 0;
}
