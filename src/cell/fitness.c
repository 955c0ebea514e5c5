#include "cell/fitness.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/eviction.h"
#include "cell/holdings.h"
#include "cell/life.h"
#include "cell/sweep.h"
#include "config/validate.h"
#include "linux/disk.h"
#include "linux/errand.h"
#include "linux/machine.h"
#include "linux/mount.h"
#include "linux/trust.h"
#include "record/bulletin.h"
#include "resource/scratch/scratch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Enough for every back end, and little enough to fit beside the jobs. */
#define TRIAL_CAP (16 * MIB)

static int check_folder(const char *folder, const char *node, bool takes_turns)
{
    AUTO_FREE char *own = path_join(folder, node);
    struct disk disk;

    if ((trust_folder(own) < 0 && error_code() != ENOENT) || disk_look(own, &disk) < 0 ||
        disk_check_room(folder, &disk) < 0)
        return -1;
    return disk_touch(own, takes_turns);
}

static int check_base(const void *context, progress_count *progress)
{
    const struct config *config = context;

    (void)progress;
    if (scratch_check_disk(config, true) < 0 || config_check_sizes(config) < 0)
        return -1;
    if (!config->auto_base_path && access(config->base_path, F_OK) < 0)
        return fail_errno("AutoBasePath is off, and BasePath %s", config->base_path);
    return check_folder(config->base_path, config->node, true) < 0 ? fail_in("base folder") : 0;
}

/* Its lock has another use: record/store.h. */
static int check_state(const void *context, progress_count *progress)
{
    const struct config *config = context;

    (void)progress;
    return check_folder(config->state_dir, config->node, false) < 0 ? fail_in("state folder") : 0;
}

static int check_data(const void *context, progress_count *progress)
{
    const struct config *config = context;

    (void)progress;
    return check_folder(config->data_dir, config->node, true) < 0 ? fail_in("data folder") : 0;
}

static int check_scripts(const void *config, progress_count *progress)
{
    AUTO_STRINGS struct strings problems = {0};

    (void)progress;
    config_validate_scripts(config, &problems);
    return problems.count ? fail("%s", problems.items[0]) : 0;
}

static int check_in_errand(const struct config *config, const char *folder,
                           int (*check)(const void *context, progress_count *progress))
{
    if (!folder || *folder != '/')
        return 0;

    AUTO_FREE char *what = text_format("%s does not answer: a write", folder);

    return errand_run(&(struct errand){what, check, config, config->kill_timeout}) < 0
               ? fail_blaming(BLAME_NODE)
               : 0;
}

int fitness_check_for_job(const struct config *config)
{
    if (check_in_errand(config, config->base_path, check_base) < 0)
        return -1;
    /* The caller has read its records there already, and a write to memory cannot hang. */
    if (mount_is_tmpfs(config->state_dir))
        return check_state(config, NULL) < 0 ? fail_blaming(BLAME_NODE) : 0;
    return check_in_errand(config, config->state_dir, check_state);
}

static void point_to_held_scratch(const struct config *config)
{
    const struct error cause = *error_current();
    const struct held_total total = holdings_add_up(config);
    AUTO_FREE char *sentence = holdings_describe(&total);

    *error_current() = cause;
    if (total.cells)
        error_advise("%s", sentence);
}

int fitness_check(const struct config *config)
{
    if (config->is_broken)
        return fail("%s", config->complaints.items[0]);
    if (config_turns_cells_off(config))
        return 0;
    if (errand_run(&(struct errand){"looking at the hooks", check_scripts, config,
                                    config->kill_timeout}) < 0)
        return -1;
    if (check_in_errand(config, config->base_path, check_base) == 0 &&
        check_in_errand(config, config->state_dir, check_state) == 0)
        return check_in_errand(config, config->data_dir, check_data);
    if (error_code() == ENOSPC)
        point_to_held_scratch(config);
    return -1;
}

int fitness_try(const struct request *request, const struct config *config,
                int (*inspect)(const struct cell *cell, void *context), void *context)
{
    AUTO_CELL struct cell *cell = NULL;
    struct request trial = *request;

    trial.trial = true;
    if (request_resolve(&trial, config, &cell) < 0 || sweep_take_id(config, cell) < 0)
        return -1;

    int result = cell_build(cell);

    if (result == 0 && inspect)
        result = inspect(cell, context);

    const struct error cause = *error_current();

    if (cell_claim(cell, 0) < 0 || cell_teardown(cell, &(struct teardown){0}) < 0)
        return -1;
    *error_current() = cause;
    return result;
}

/* A folder that is named after a job or its user need not be there for a trial. */
static struct strings without_patterns(const struct strings *folders)
{
    struct strings plain = {0};

    STRINGS_EACH (folder, folders)
        if (!memchr(folder, '%', strcspn(folder, ":")))
            strings_add(&plain, text_copy(folder));
    return plain;
}

static int try_plain(const void *context, progress_count *progress)
{
    struct config config = *(const struct config *)context;
    AUTO_STRINGS struct strings dirs = without_patterns(&config.dirs);
    AUTO_STRINGS struct strings dir_confs = without_patterns(&config.dir_confs);
    AUTO_FREE char *id = text_format("trial-%08" PRIx32, machine_random());
    struct request request = REQUEST_DEFAULTS;

    (void)progress;
    config.dirs = dirs;
    config.dir_confs = dir_confs;
    config.scratch = MIN(config.scratch, TRIAL_CAP);
    config.overcommit = true;
    request.id = id;
    request.policies.slots = SLOTS_EXTERNAL;
    return chdir("/") < 0 ? fail_errno("cannot enter /")
                          : fitness_try(&request, &config, NULL, NULL);
}

static int try_with_hooks(const struct config *config)
{
    int64_t patience = MINUTE + config->clone_script_wait + config->clone_epilog_wait;

    if (config->prolog || config->epilog)
        patience += 2 * config->hook_timeout;
    if (config_turns_cells_off(config) ||
        errand_run(&(struct errand){"building it", try_plain, config, patience}) == 0)
        return 0;
    return fail_in("no cell can be built");
}

int fitness_try_bare(const struct config *config)
{
    struct config bare = *config;

    bare.clone_script = bare.clone_epilog = bare.prolog = bare.epilog = NULL;
    /* The folders may be its to make. */
    if (TAKE(bare.init_script))
        bare.dirs = bare.dir_confs = (struct strings){0};
    return try_with_hooks(&bare);
}

static enum fitness judge(const struct config *config, enum suspicion suspicion)
{
    int result = fitness_check(config);

    /* The disk has answered, so it is safe to look at. */
    if (result == 0 || error_code() == ENOSPC) {
        const struct error cause = *error_current();

        if (evict_to_make_room(config, 0))
            result = fitness_check(config);
        else
            *error_current() = cause;
    }
    if (result < 0)
        return UNFIT;
    if (suspicion == SUSPECTS_NOTHING)
        return FIT;
    result = suspicion == SUSPECTS_HOOKS ? try_with_hooks(config) : fitness_try_bare(config);
    return result < 0 ? UNPROVEN : FIT;
}

enum fitness fitness_review(const struct config *config, enum suspicion suspicion)
{
    AUTO_STRINGS struct strings posted = bulletin_read(config);

    if (items_text(&posted, BULLETIN_FAULT, NULL))
        suspicion = MAX(suspicion, items_number(&posted, BULLETIN_HOOK_FAILS, 0) ? SUSPECTS_HOOKS
                                                                                 : SUSPECTS_CELLS);

    enum fitness fitness = judge(config, suspicion);

    bulletin_set_number(config, BULLETIN_HOOK_FAILS, fitness != FIT && suspicion == SUSPECTS_HOOKS);
    bulletin_set(config, BULLETIN_FAULT, fitness == FIT ? NULL : error_text());
    bulletin_set_number(config, BULLETIN_CONFIG_ERRORS, (int64_t)config->complaints.count);
    return fitness;
}
