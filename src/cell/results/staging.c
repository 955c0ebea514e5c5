#include "cell/results/staging.h"

#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/pattern.h"
#include "cell/results/pairs.h"
#include "cell/results/transfer.h"
#include "config/dir_conf.h"
#include "linux/event.h"
#include "record/record.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The letters that differ between the tasks of an array, and between the nodes of a job. */
#define TASK_LETTERS "aJjS"
#define NODE_LETTERS "Nn"
/* What %a stands for in a job that is in no array. */
#define NO_TASK 4294967294

/* Whoever copies may be in another folder. Letters in the folder's own name are no pattern. */
static char *host_path(const struct cell *cell, const char *pattern)
{
    AUTO_FREE char *path = pattern_fill(pattern, &cell->staging.values);

    if (*pattern == '/' || !cell->start_dir)
        return TAKE(path);
    return text_format("%s/%s", cell->start_dir, path);
}

/* Each try must choose the same place, although an earlier one may have made a folder there. */
static int settle_destination(const struct cell *cell, char **destination, bool is_settled)
{
    AUTO_FREE char *path = host_path(cell, *destination);
    struct stat status;

    if (*path != '/')
        return fail("--stage-out: the working directory is not known, so '%s' must be absolute",
                    path);
    if (!is_settled && !pair_ends_in_slash(path) && stat(path, &status) == 0 &&
        S_ISDIR(status.st_mode))
        text_replace(destination, text_format("%s/", *destination));
    return 0;
}

int staging_resolve(struct cell *cell, const struct strings *ins, const struct strings *outs,
                    bool are_settled)
{
    struct staging *staging = &cell->staging;

    if (pairs_split(ins, true, &staging->ins) < 0 || pairs_split(outs, false, &staging->outs) < 0)
        return -1;
    for (size_t i = 1; i < staging->outs.count; i += 2)
        if (settle_destination(cell, &staging->outs.items[i], are_settled) < 0)
            return -1;
    return 0;
}

static bool is_on_shared_disk(const struct cell *cell, const char *path)
{
    AUTO_FREE char *tidy = path_tidy(path);

    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_DIR_CONF struct dir_conf conf = dir_conf_find(&cell->namespaces.dir_confs, dir);

        if (path_within(tidy, dir))
            return !cell->limits.scratch && !text_equal(dir, SHM) && !conf.path;
    }
    return false;
}

/* After the first, the job's own earlier copies may be what fills the disk. */
static int blame_stage_in(const struct cell *cell, const char *destination, bool is_first)
{
    if (cell->scratch.shortfall && is_on_shared_disk(cell, destination) &&
        scratch_has_neighbours(cell))
        return fail_blaming(BLAME_CROWD);
    return is_first ? error_blame_users_file() : fail_blaming(BLAME_USER);
}

int staging_copy_in(struct cell *cell)
{
    const struct staging *staging = &cell->staging;

    for (size_t i = 0; i + 1 < staging->ins.count; i += 2) {
        /* The builder is in the working directory, whose path may be closed to the user. */
        AUTO_FREE char *source = cell->policies.stages_in_late
                                     ? host_path(cell, staging->ins.items[i])
                                     : pattern_fill(staging->ins.items[i], &staging->values);
        AUTO_FREE char *destination = pattern_fill(staging->ins.items[i + 1], &staging->values);

        if (transfer(cell, &(struct transfer){TRANSFER_IN, source, destination}) < 0) {
            error_prefix("--stage-in");
            return blame_stage_in(cell, destination, i == 0);
        }
    }
    return 0;
}

/* Sources and destinations, alternating, with their patterns filled in. */
static struct strings paths_out(const struct cell *cell)
{
    const struct staging *staging = &cell->staging;
    struct strings paths = {0};

    for (size_t i = 0; i + 1 < staging->outs.count; i += 2) {
        strings_add(&paths, pattern_fill(staging->outs.items[i], &staging->values));
        strings_add(&paths, host_path(cell, staging->outs.items[i + 1]));
    }
    return paths;
}

bool staging_takes_from(const struct cell *cell, const char *folder)
{
    AUTO_STRINGS struct strings paths = paths_out(cell);

    for (size_t i = 0; i < paths.count; i += 2) {
        AUTO_FREE char *source = path_tidy(paths.items[i]);

        if (path_within(source, folder))
            return true;
    }
    return false;
}

static bool own_copies_overlap(const struct strings *paths)
{
    AUTO_STRINGS struct strings targets = {0};

    for (size_t i = 0; i < paths->count; i += 2) {
        AUTO_FREE char *target = pair_target(paths->items[i], paths->items[i + 1]);

        STRINGS_EACH (other, &targets)
            if (path_within(target, other) || path_within(other, target))
                return true;
        strings_add(&targets, TAKE(target));
    }
    return false;
}

/* Whether other tasks or nodes of the submission may be given one of this cell's destinations. */
static bool shares_a_destination(const struct cell *cell)
{
    const struct staging *staging = &cell->staging;

    for (size_t i = 1; i < staging->outs.count; i += 2) {
        const char *pattern = staging->outs.items[i];

        if ((staging->has_other_tasks &&
             !pattern_varies_with(pattern, &staging->values, TASK_LETTERS)) ||
            (cell->policies.results_may_be_elsewhere &&
             !pattern_varies_with(pattern, &staging->values, NODE_LETTERS)))
            return true;
    }
    return false;
}

/* Nobody can make results/%A/ before there is a job. So the folders from a pattern on are made, and
 * the one that they are in. */
static int folders_to_make(const char *pattern)
{
    const char *first = strchr(pattern, '%');
    int count = 1;

    if (!first)
        return pair_ends_in_slash(pattern);
    for (const char *slash = strchr(first, '/'); slash; slash = strchr(slash + 1, '/'))
        count++;
    return count;
}

char *staging_task_name(const struct staging *staging)
{
    const struct strings *values = &staging->values;
    int64_t task = items_number(values, "a", NO_TASK);

    return task == NO_TASK ? NULL : text_format("%s_%" PRId64, items_text(values, "A", ""), task);
}

bool staging_has_failed(const struct staging *staging)
{
    return staging->has_failed || staging->out != STAGE_OUT_NONE;
}

static void note_found(struct cell *cell, size_t index)
{
    struct strings *found = &cell->staging.found;
    AUTO_FREE char *number = text_format("%zu", index);

    if (!strings_contain(found, number) &&
        (record_add(cell, found, number) < 0 || record_refresh(cell) < 0))
        strings_add(found, TAKE(number));
}

/* It is noted too, since the log may not be one that the user reads. */
static void tell_problem(struct cell *cell, const char *destination)
{
    struct staging *staging = &cell->staging;
    AUTO_FREE char *problem = text_format("--stage-out to %s: %s", destination, error_text());

    log_line("cell %s: %s", cell->id, problem);
    if (staging->problem)
        return;
    staging->problem = TAKE(problem);
    record_note(cell, &staging->problem);
}

bool staging_try_out(struct cell *cell)
{
    struct staging *staging = &cell->staging;
    AUTO_STRINGS struct strings paths = paths_out(cell);
    bool spans_nodes = cell->policies.results_may_be_elsewhere;
    bool may_clash = own_copies_overlap(&paths) || shares_a_destination(cell);
    /* Two paths that look different may be one place. */
    bool has_rivals = paths.count > 2 || spans_nodes || staging->has_other_tasks;
    AUTO_FREE char *suffix =
        spans_nodes ? text_format("%s.%s", cell->id, cell->node) : text_copy(cell->id);
    bool succeeded = true;
    bool has_undelivered = false;

    for (size_t i = 0; i < paths.count; i += 2) {
        AUTO_FREE char *who = text_format("%s %zu", suffix, i / 2);
        const struct rivalry rivalry = {staging->submitted, who, suffix,
                                        .names_are_ours = !may_clash};
        const struct transfer copy = {TRANSFER_OUT, paths.items[i], paths.items[i + 1],
                                      has_rivals ? &rivalry : NULL,
                                      folders_to_make(staging->outs.items[i + 1])};
        int result = transfer(cell, &copy);

        if (spans_nodes && result != TRANSFER_SKIPPED)
            note_found(cell, i / 2);
        if (result < 0) {
            tell_problem(cell, copy.destination);
            succeeded = false;
            has_undelivered |= result != TRANSFER_NO_SOURCE;
        }
    }
    staging->lacks_only_sources = !succeeded && !has_undelivered;
    return succeeded;
}

void staging_copy_out(struct cell *cell)
{
    if (cell->staging.out != STAGE_OUT_DUE)
        return;
    /* What ended the job is no reason to give up its results. */
    event_clear_interruption();
    cell->staging.lacks_only_sources = false;
    /* After a power cut the files may be torn, and must not replace good ones. */
    cell->staging.out =
        !cell->rebooted && staging_try_out(cell) ? STAGE_OUT_NONE : STAGE_OUT_FAILED;
    /* Without the note, whoever comes next only copies again. */
    record_note(cell, &cell->staging.lacks_only_sources, &cell->staging.out);
}
