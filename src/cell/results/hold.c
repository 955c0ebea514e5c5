#include "cell/results/hold.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/accounting/gauge.h"
#include "cell/results/spill.h"
#include "linux/shared.h"
#include "linux/tree_size.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/namespace/view.h"
#include "resource/scratch/annex.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"

#include <errno.h>
#include <unistd.h>

int hold_arm(struct cell *cell)
{
    if (!cell_may_be_held(cell))
        return 0;
    cell->hold.armed = cell->hold.on_failure;
    cell->staging.out = cell->staging.outs.count ? STAGE_OUT_DUE : STAGE_OUT_NONE;
    if (label_note(cell, &cell->hold.armed, &cell->staging.out) == 0 &&
        label_keep_room(cell) == 0 && label_sync(cell) == 0 &&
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

void hold_note_failure(struct cell *cell)
{
    /* Without the note, the scratch is only kept for longer. */
    cell->hold.step_failed = true;
    record_note(cell, &cell->hold.step_failed);
}

bool hold_is_expendable(const struct cell *cell)
{
    return cell->staging.out == STAGE_OUT_FAILED && cell->staging.lacks_only_sources &&
           cell->hold.step_failed && !cell->hold.on_failure;
}

const char *hold_reason(const struct cell *cell)
{
    if (cell->staging.out != STAGE_OUT_NONE)
        return cell->rebooted ? "the node restarted before its stage-out" : "its stage-out failed";
    return cell->hold.on_failure ? "its job did not succeed" : "its record and its label were lost";
}

enum {
    GONE = -1 /* for a size: somebody has removed the scratch folder */
};

struct measurement {
    const char *path;
    struct tree_size *size; /* shared with the errand */
};

static int measure_files(const void *context, progress_count *progress)
{
    const struct measurement *measurement = context;

    measurement->size->allocated =
        access(measurement->path, F_OK) < 0 && errno == ENOENT ? GONE : 0;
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
    /* With no answer, the scratch is kept. */
    if (cell->hold.limit && store_each_neighbour(cell, add_if_held, &allowance) >= 0 &&
        allowance.used > cell->hold.limit) {
        log_line("cell %s: %s, but its %s of scratch cannot be kept: the user would have %s held, "
                 "and HoldLimit is %s",
                 cell->id, hold_reason(cell), size_format(cell->hold.bytes).text,
                 size_format(allowance.used).text, size_format(cell->hold.limit).text);
        return hold_release(cell);
    }
    cell->hold.since = clock_calendar();
    cell->hold.since_boot = clock_now();
    return record_note(cell, &cell->hold.bytes, &cell->hold.since_boot, &cell->hold.since);
}

static int give_up(struct cell *cell, const char *why)
{
    log_line("cell %s: %s, and its files are lost: %s", cell->id, hold_reason(cell), why);
    return hold_release(cell);
}

bool hold_is_wanted(const struct cell *cell)
{
    return !cell->hold.since && (cell->hold.armed || cell->staging.out != STAGE_OUT_NONE);
}

int hold_decide(struct cell *cell, bool memory_is_lost)
{
    bool in_memory = scratch_is_in_memory(&cell->scratch);

    if (!hold_is_wanted(cell))
        return 0;
    if (memory_is_lost && in_memory && !annexes_exist(cell))
        return give_up(cell, "they were in memory");
    if (spill(cell, memory_is_lost) < 0)
        return -1;
    if (memory_is_lost && spill_has_results_in_memory(cell)) {
        cell->hold.lacks_memory = true;
        record_note(cell, &cell->hold.lacks_memory);
    }
    if ((scratch_is_visible(cell) || in_memory ? measure(cell) : measure_volume(cell)) < 0)
        return -1;
    return cell->hold.bytes == GONE ? give_up(cell, "its scratch folder has been removed")
                                    : claim_allowance(cell);
}

char *hold_address(const struct cell *cell)
{
    /* An overseer's users are on other machines. */
    return cell->policies.overseer ? text_format("%s:%s", cell->node, cell->name)
                                   : text_copy(cell->name);
}

static char *describe_end(const struct cell *cell)
{
    AUTO_FREE char *outer = view_outer_cell(cell);

    if (outer)
        return text_format(", or the end of cell %s, which they are in", outer);
    if (cell->hold.expiry)
        return text_format(", or a sweep after %s", duration_format(cell->hold.expiry).text);
    return text_copy("");
}

char *hold_describe(const struct cell *cell)
{
    AUTO_FREE char *path = scratch_path(cell);
    AUTO_FREE char *address = hold_address(cell);
    AUTO_FREE char *end = describe_end(cell);

    const char *caveat = hold_is_expendable(cell)
                             ? "; the job failed with no result, so they are the first to go if "
                               "the node is short of space"
                             : "";
    const char *files = cell->hold.lacks_memory
                            ? "what it had in memory is lost, but its other files"
                            : "its files";

    return text_format("cell %s is held because %s: %s are in %s and `jobcell fetch %s held-%s` "
                       "gets them, until `jobcell destroy %s`%s%s",
                       cell->id, hold_reason(cell), files, path, address, cell->id, address, end,
                       caveat);
}

int hold_begin(struct cell *cell, bool user_is_listening)
{
    AUTO_FREE char *description = hold_describe(cell);

    cell->state = CELL_HELD;
    cell->hold.untold = cell->persistent && !user_is_listening;
    free_pointer(&cell->life.problem);
    if (record_note(cell, &cell->hold.untold, &cell->state, &cell->life.problem) < 0)
        return -1;
    log_line("%s", description);
    return 0;
}

/* The calendar may have been set forward, so within one boot the other clock must agree. */
bool hold_has_expired(const struct hold *hold)
{
    return hold->since && hold->expiry && clock_calendar() >= hold->since + hold->expiry &&
           (!hold->since_boot || clock_now() >= hold->since_boot + hold->expiry);
}

int hold_release(struct cell *cell)
{
    cell->staging.has_failed |= cell->staging.out == STAGE_OUT_FAILED;
    cell->hold.is_over |= cell->hold.since != 0;
    cell->hold.armed = false;
    cell->staging.out = STAGE_OUT_NONE;
    cell->hold.since = 0;
    if (cell->state == CELL_HELD)
        cell->state = CELL_STOPPING;
    /* The state comes first: if the note is torn, the cell is held again, and not left half way. */
    return record_note(cell, &cell->state, &cell->hold.is_over, &cell->hold.since,
                       &cell->hold.armed, &cell->staging.has_failed, &cell->staging.out);
}
