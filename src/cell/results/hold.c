#include "cell/results/hold.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/accounting/gauge.h"
#include "cell/results/transfer.h"
#include "linux/shared.h"
#include "linux/tree_size.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"

#include <errno.h>

int hold_arm(struct cell *cell)
{
    if (!cell_may_be_held(cell))
        return 0;
    cell->hold.armed = cell->hold.on_failure;
    cell->staging.out = cell->staging.outs.count ? STAGE_OUT_DUE : STAGE_OUT_NONE;
    if (label_note(cell, &cell->hold.armed, &cell->staging.out) == 0 && label_sync(cell) == 0 &&
        record_note(cell, &cell->hold.armed, &cell->staging.out) == 0)
        return 0;
    cell->hold.armed = false;
    cell->staging.out = STAGE_OUT_NONE;
    return -1;
}

void hold_disarm(struct cell *cell)
{
    if (!cell->hold.armed)
        return;
    cell->hold.armed = false;
    record_note(cell, &cell->hold.armed);
}

const char *hold_reason(const struct cell *cell)
{
    if (cell->staging.out != STAGE_OUT_NONE)
        return cell->rebooted ? "the node restarted before its stage-out" : "its stage-out failed";
    return "its job did not succeed";
}

static int make_subfolders(const void *cell, progress_count *progress)
{
    (void)progress;
    return scratch_make_subfolders(cell);
}

/* What is in memory moves to the scratch folder on disk. */
static int spill(struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    if (scratch_errand(cell,
                       (struct errand){"preparing", make_subfolders, cell, cell->kill_timeout}) < 0)
        return -1;
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *contents = text_format("%s/.", dir);
        AUTO_FREE char *destination = text_format("%s%s/", scratch, dir);

        if (!text_equal(dir, SHM) && transfer(cell, TRANSFER_SPILL, contents, destination) < 0)
            return fail_in("cannot keep its files");
    }
    return 0;
}

struct measurement {
    const char *path;
    struct tree_size *size; /* shared with the errand */
};

static int measure_files(const void *context, progress_count *progress)
{
    const struct measurement *measurement = context;

    return tree_measure(measurement->path, measurement->size, progress);
}

/* A volume is not in sight from the host. */
static int measure_volume(struct cell *cell)
{
    bool is_thick = text_equal(cell->scratch.backend, "lvm") && !cell->scratch.thin_pool;
    int64_t used = is_thick ? -1 : gauge_trim_and_read(cell).used;

    cell->hold.bytes = used < 0 ? cell->limits.scratch : used;
    return 0;
}

static int measure(struct cell *cell)
{
    AUTO_FREE char *path = scratch_path(cell);
    const struct measurement measurement = {path, shared_new(sizeof(struct tree_size))};

    if (!measurement.size)
        return -1;
    int result = scratch_errand(
        cell, (struct errand){"measuring", measure_files, &measurement, cell->kill_timeout});
    cell->hold.bytes = measurement.size->allocated;
    shared_free(measurement.size, sizeof(struct tree_size));
    /* A tree too deep to measure must not be a way round the allowance. */
    if (result < 0 && error_code() == ENAMETOOLONG && cell->hold.limit)
        cell->hold.bytes += cell->hold.limit;
    return result < 0 &&
                   (error_code() == ETIMEDOUT || error_code() == EBUSY || error_code() == EINTR)
               ? -1
               : 0;
}

struct allowance {
    int64_t uid;
    int64_t used;
};

static void add_if_held(const struct cell *other, void *context)
{
    struct allowance *allowance = context;

    if (other->hold.since && other->user.uid == allowance->uid)
        allowance->used += other->hold.bytes;
}

static int claim_allowance(struct cell *cell)
{
    struct allowance allowance = {cell->user.uid, cell->hold.bytes};
    AUTO_CLOSE int lock = cell->hold.limit ? store_lock(cell) : -1;

    if (cell->hold.limit && lock < 0)
        return -1;
    if (cell->hold.limit)
        store_each_neighbour(cell, add_if_held, &allowance);
    if (cell->hold.limit && allowance.used > cell->hold.limit) {
        log_line("cell %s: %s, but its %s of scratch cannot be kept: the user would have %s held, "
                 "and HoldLimit is %s",
                 cell->id, hold_reason(cell), size_format(cell->hold.bytes).text,
                 size_format(allowance.used).text, size_format(cell->hold.limit).text);
        return hold_release(cell);
    }
    cell->hold.since = clock_calendar();
    return record_note(cell, &cell->hold.bytes, &cell->hold.since);
}

int hold_decide(struct cell *cell)
{
    if (cell->hold.since || (!cell->hold.armed && cell->staging.out == STAGE_OUT_NONE))
        return 0;
    if (scratch_is_in_memory(&cell->scratch)) {
        if (cell->rebooted)
            return hold_release(cell);
        if (spill(cell) < 0)
            return -1;
    }
    bool in_volume = !scratch_is_visible(cell) && !scratch_is_in_memory(&cell->scratch);
    return (in_volume ? measure_volume(cell) : measure(cell)) < 0 ? -1 : claim_allowance(cell);
}

int hold_begin(struct cell *cell, bool user_is_listening)
{
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *expiry =
        cell->hold.expiry
            ? text_format(", or a sweep after %s", duration_format(cell->hold.expiry).text)
            : text_copy("");

    cell->state = CELL_HELD;
    cell->hold.untold = cell->persistent && !user_is_listening;
    free_pointer(&cell->life.problem);
    if (record_note(cell, &cell->hold.untold, &cell->state, &cell->life.problem) < 0)
        return -1;
    log_line("cell %s is held because %s: its files are in %s until `jobcell destroy %s`%s",
             cell->id, hold_reason(cell), path, cell->name, expiry);
    return 0;
}

bool hold_has_expired(const struct hold *hold)
{
    return hold->since && hold->expiry && clock_calendar() >= hold->since + hold->expiry;
}

int hold_release(struct cell *cell)
{
    cell->hold.armed = false;
    cell->staging.out = STAGE_OUT_NONE;
    cell->hold.since = 0;
    if (cell->state == CELL_HELD)
        cell->state = CELL_STOPPING;
    /* The state comes first: if the note is torn, the cell is held again, and not left half way. */
    return record_note(cell, &cell->state, &cell->hold.since, &cell->hold.armed,
                       &cell->staging.out);
}
