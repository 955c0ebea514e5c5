#include "cell/request.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/folders.h"
#include "cell/hooks.h"
#include "cell/overseer.h"
#include "cell/reach.h"
#include "cell/results/staging.h"
#include "config/ssh_includes.h"
#include "linux/machine.h"
#include "record/store.h"
#include "resource/scratch/scratch.h"
#include "resource/slots/slots.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static int resolve_user(const struct user *wanted, struct cell *cell)
{
    cell->user = user_self();
    if (!wanted)
        return 0;
    cell->user = (struct user){text_copy_or_null(wanted->name), wanted->uid, wanted->gid};
    if (geteuid() == 0)
        return 0;
    if (cell_is_for_other_user(cell))
        return fail("--user: only root can run a job as another user");
    cell->user.gid = getegid();
    return 0;
}

static int resolve_accounting(const struct request *request, const struct config *config,
                              struct cell *cell)
{
    if (request->sample_interval && (!config->data_dir || !config->history_size))
        return fail("--sample needs a DataDir, and a HistorySize above 0");
    cell->title = request->title ? text_format("%.256s", request->title) : NULL;
    cell->account.summary = request->summary;
    cell->account.sample_interval = request->sample_interval;
    /* Only samples show the working set and the GPUs' load. */
    if (request->summary && !request->sample_interval && config->data_dir && config->history_size)
        cell->account.sample_interval = SECOND;
    cell->account.data_dir = text_copy_or_null(config->data_dir);
    cell->account.history_size = request->trial ? 0 : config->history_size;
    cell->cgroups.measured = !request->policies.adopts_cgroups &&
                             (request->measured || request->persistent || request->summary ||
                              request->sample_interval || config->accounting);
    return 0;
}

static int resolve_staging(const struct request *request, const struct config *config,
                           struct cell *cell)
{
    bool stages = request->stage_ins.count || request->stage_outs.count;

    cell->staging.timeout = config->stage_timeout;
    /* They also say which task of an array a held cell was. */
    if (stages || request->keep_on_failure)
        cell->staging.values = strings_copy(&request->pattern_values);
    if (!stages)
        return 0;
    cell->staging.submitted = request->submitted ? request->submitted : cell->created;
    cell->staging.has_other_tasks = request->has_other_tasks;
    return staging_resolve(cell, &request->stage_ins, &request->stage_outs,
                           request->destinations_are_settled);
}

int request_check(const struct request *request)
{
    const struct limits *limits = &request->limits;

    if (limits->memory && limits->memory < MIB)
        return fail("--mem: it must be at least 1M");
    if ((limits->read_rate && limits->read_rate < 64 * KIB) ||
        (limits->write_rate && limits->write_rate < 64 * KIB))
        return fail("--io-read and --io-write must be at least 64K");
    if (request->sample_interval && request->sample_interval < SECOND / 10)
        return fail("--sample: it must be at least 100ms");
    return 0;
}

int request_identify(const char *id, const struct config *config, struct cell *cell)
{
    if (!machine_boot_id())
        return fail_advising("jobcell needs /proc");
    cell->id = id ? text_copy(id) : text_format("run-%08" PRIx32, machine_random());
    cell->generation = text_format("%08" PRIx32, machine_random());
    cell->name = text_format("%s@%s", cell->id, cell->generation);
    cell->node = text_copy(config->node);
    cell->machine = text_copy(machine_name());
    cell->boot = text_copy(machine_boot_id());
    cell->state_dir = text_copy(config->state_dir);
    cell->scratch.base = text_copy(config->base_path);
    cell->created = clock_calendar();
    return 0;
}

int request_resolve(const struct request *request, const struct config *config, struct cell **cell)
{
    AUTO_CELL struct cell *new = cell_new();

    if (request_check(request) < 0)
        return fail_blaming(BLAME_USER);
    new->limits = request->limits;
    if (!new->limits.scratch)
        new->limits.scratch = config->scratch;
    new->scratch.background_delete = request->background_delete || config->background_delete;
    new->persistent = request->persistent;
    new->policies = policies_copy(&request->policies);
    new->annotations = strings_copy(&request->annotations);
    new->life.is_trial = request->trial;
    new->slots.bound = request->bind;
    new->slots.cores = text_copy_or_null(request->cores);
    new->slots.chosen_gpus = request->chosen_gpus;
    new->start_dir = text_copy_or_null(request->start_dir);
    new->hold.on_failure = request->keep_on_failure;
    new->namespaces.pinned =
        request->persistent || request->keep_on_failure || request->stage_outs.count;
    new->namespaces.script = request->script;
    new->hold.limit = config->hold_limit;
    new->hold.expiry = config->hold_expiry;
    new->life.grace = request->grace >= 0 ? request->grace : config->grace;
    new->kill_timeout = config->kill_timeout;
    new->namespaces.private_ipc = config->private_ipc;
    new->namespaces.private_pids = config->private_pids;
    new->namespaces.follows_host_mounts = config->shared;
    new->cgroups.configured_parent = text_copy_or_null(config->cgroup_parent);
    new->cgroups.job_patterns = overseers_job_cgroups();
    if (resolve_accounting(request, config, new) < 0 ||
        request_identify(request->id, config, new) < 0 || resolve_user(request->user, new) < 0 ||
        slots_resolve(new, request->gpus, config) < 0 || folders_resolve(new, request, config) < 0)
        return -1;
    if (scratch_reach_base(new) < 0 || scratch_check_disk(config, request->can_wait) < 0)
        return fail_blaming(BLAME_NODE);
    if (scratch_choose_backend(new, request->backend, config) < 0)
        return -1;
    if (!request->skips_hooks && hooks_resolve(new, config, request) < 0)
        return fail_blaming(BLAME_NODE);
    if (resolve_staging(request, config, new) < 0)
        return fail_blaming(BLAME_USER);
    if (store_check(config) < 0 || scratch_prepare_base(config) < 0 || store_prepare(config) < 0)
        return fail_blaming(BLAME_NODE);
    if (reach_add_required(new, &request->pass_through) < 0)
        return error_blame_users_file();
    if (request->is_from_session && !cell_is_for_other_user(new))
        reach_add_session(new);
    if (geteuid() != 0)
        new->namespaces.stand_ins = ssh_includes_of_root(getenv("HOME"));
    *cell = TAKE(new);
    return 0;
}
