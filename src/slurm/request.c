#include "slurm/request.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/units.h"
#include "cell/results/staging.h"
#include "cell/script_variables.h"
#include "config/dir_conf.h"
#include "config/gres.h"
#include "job/variables.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/scratch/label.h"
#include "resource/scratch/scratch.h"
#include "slurm/controller.h"
#include "slurm/job_cgroup.h"
#include "slurm/options.h"
#include "slurm/ties.h"

#include <string.h>

static int check_cap(const char *option, int64_t wanted, int64_t most, const char *whose)
{
    if (most && wanted > most)
        return fail("%s %s is more than the %s that %s allows", option, size_format(wanted).text,
                    size_format(most).text, whose);
    return 0;
}

/* A size that the site has given /dev/shm is not a user's to raise, unless MaxShm says so. */
static int64_t most_shm(const struct config *config)
{
    AUTO_DIR_CONF struct dir_conf conf = dir_conf_find(&config->dir_confs, SHM);

    return config->max_shm ? config->max_shm : dir_conf_size(&conf);
}

static bool takes_max_shm(const struct config *config)
{
    AUTO_DIR_CONF struct dir_conf conf = dir_conf_find(&config->dir_confs, SHM);

    return conf.path ? !dir_conf_size(&conf) : strings_contain(&config->dirs, SHM);
}

/* The scratch that Slurm has set aside for the job, or 0. Sets `option` to where that is from. */
static int ask_allotment(const struct slurm_job *job, const struct config *config, int64_t *bytes,
                         const char **option)
{
    const struct controller controller = controller_of(config);
    AUTO_FREE char *list = NULL;
    struct gres gres;

    *option = "--gres";
    if (config->scratch_gres) {
        if (gres_parse(config->scratch_gres, &gres) < 0 ||
            controller_gres_request(&controller, job->id, &list) < 0)
            return fail_in("cannot learn the job's --gres");
        *bytes = gres_bytes_in(&gres, list);
    }
    if (*bytes || !config->tmp_as_scratch)
        return 0;
    *option = "--tmp";
    return controller_tmp_request(&controller, job->id, bytes) < 0
               ? fail_in("cannot learn the job's --tmp")
               : 0;
}

static int check_allotment(const char *option, int64_t bytes, const struct job_options *options,
                           const struct config *config)
{
    if (bytes && bytes < MIB)
        return fail("%s gives the job only %s of scratch; add a unit, such as G", option,
                    size_format(bytes).text);
    if (bytes && options->scratch > bytes)
        return fail("--scratch is more than the job's %s", option);
    return check_cap(option, bytes, config->max_scratch, "this node");
}

static int resolve_options(const struct slurm_job *job, const struct config *config,
                           struct job_options *options)
{
    int64_t allotment = 0;
    const char *option = NULL;

    if (job_options_parse(job->options ? job->options : "", options) < 0 ||
        check_cap("--scratch", options->scratch, config->max_scratch, "this node") < 0 ||
        check_cap("--shm", options->shm, most_shm(config), "this node") < 0)
        return fail_blaming(BLAME_USER);
    if (ask_allotment(job, config, &allotment, &option) < 0)
        return fail_blaming(BLAME_NODE);
    if (check_allotment(option, allotment, options, config) < 0)
        return fail_blaming(BLAME_USER);
    options->scratch = options->scratch ? options->scratch : allotment;
    return 0;
}

int slurm_request_admit(const struct slurm_job *job, const struct config *config)
{
    AUTO_JOB_OPTIONS struct job_options options = {0};
    const struct strings *varying = &config->keys_by_node;

    if (job_options_parse(job->options ? job->options : "", &options) < 0)
        return -1;
    if (!strings_contain(varying, "MaxScratch") &&
        check_cap("--scratch", options.scratch, config->max_scratch, "this cluster") < 0)
        return -1;
    return strings_contain(varying, "MaxShm")
               ? 0
               : check_cap("--shm", options.shm, config->max_shm, "this cluster");
}

bool slurm_request_uses_pattern(const struct config *config, const char *pattern)
{
    AUTO_FREE char *dirs = strings_join(&config->dirs, " ");
    AUTO_FREE char *confs = strings_join(&config->dir_confs, " ");

    return strstr(dirs, pattern) || strstr(confs, pattern);
}

bool slurm_request_needs_facts(const struct config *config)
{
    return config->init_script || config->clone_script || config->clone_epilog || config->prolog ||
           config->epilog || slurm_request_uses_pattern(config, "%S");
}

static bool spans_nodes(const struct slurm_job *job)
{
    return job->nodes && strpbrk(job->nodes, ",[");
}

/* If that is not known, whatever a submission like it has left may be this one's. */
static int64_t time_of_submission(const struct slurm_job *job)
{
    return job->submission ? number_read(job->submission, NULL) : 1;
}

static struct strings annotations_for_options(const struct slurm_job *job)
{
    struct strings annotations = {0};

    items_add_number(&annotations, TIE_HAS_OPTIONS, job->options != NULL);
    if (spans_nodes(job))
        items_add(&annotations, TIE_NODES, job->nodes);
    if (job->submission && strstr(job->submission, " srun"))
        items_add(&annotations, TIE_ONE_STEP, "1");
    return annotations;
}

static struct strings annotations_for(const struct slurm_job *job, const struct config *config)
{
    struct strings annotations = ties_annotations(config, job->run);
    AUTO_STRINGS struct strings more = annotations_for_options(job);

    STRINGS_EACH (item, &more)
        strings_add(&annotations, text_copy(item));
    if (config->entire_step || config->private_pids)
        items_add(&annotations, TIE_STEPDS_INSIDE, "1");
    STRINGS_EACH (fact, job->facts)
        if (text_after(fact, "SLURM_"))
            script_variables_add(&annotations, fact);
    return annotations;
}

/* A failure in Slurm's prolog, or a path that hangs it, would drain the node. So nothing of the
 * user's is looked at there, and the copying is left to the first task. */
static struct policies policies_for(const struct slurm_job *job, const struct strings *scopes)
{
    static char overseer[] = SLURM_OVERSEER;

    return (struct policies){
        .overseer = overseer,
        .stages_in_late = true,
        .results_may_be_elsewhere = spans_nodes(job),
        .adopts_cgroups = true,
        .user_owns_folders = true,
        .cgroup_homes = *scopes,
        .slots = SLOTS_EXTERNAL,
    };
}

int slurm_request_resolve(const struct slurm_job *job, const struct config *config,
                          struct cell **cell)
{
    AUTO_JOB_OPTIONS struct job_options options = {0};
    AUTO_FREE char *id = text_copy(job->id);
    AUTO_USER struct user user = {0};
    AUTO_STRINGS struct strings scopes = job_cgroup_scopes(config->node);
    AUTO_STRINGS struct strings annotations = annotations_for(job, config);
    struct request request = REQUEST_DEFAULTS;

    if (user_of_uid(job->uid, &user) < 0 || resolve_options(job, config, &options) < 0)
        return -1;
    request.id = id;
    request.user = &user;
    request.limits = (struct limits){.scratch = options.scratch, .shm = options.shm};
    if (!options.shm && takes_max_shm(config))
        request.limits.shm = config->max_shm;
    request.stage_ins = options.stage_ins;
    request.stage_outs = options.stage_outs;
    request.can_wait = true;
    request.persistent = request.destinations_are_settled = true;
    request.policies = policies_for(job, &scopes);
    request.annotations = annotations;
    request.submitted = time_of_submission(job);
    request.run_id = items_text(job->facts, "SLURM_JOB_SLUID", NULL);
    request.has_other_tasks = job->is_heterogeneous;
    request.start_dir = job->work_dir;
    if (request_resolve(&request, config, cell) < 0)
        return -1;
    job_cgroup_prepare_adoption(&(*cell)->adoption);
    return 0;
}

static int note_staging(struct cell *cell)
{
    struct staging *staging = &cell->staging;

    if (label_note(cell, &cell->start_dir, &staging->ins, &staging->outs, &staging->submitted) < 0)
        return -1;
    return record_note(cell, &cell->start_dir, &cell->policies.results_may_be_elsewhere,
                       &staging->submitted, &staging->has_other_tasks, &staging->ins,
                       &staging->outs);
}

int slurm_request_add_options(const struct slurm_job *job, struct cell *cell)
{
    AUTO_JOB_OPTIONS struct job_options options = {0};
    AUTO_STRINGS struct strings annotations = annotations_for_options(job);

    if (job_options_parse(job->options, &options) < 0)
        return -1;
    if (options.scratch || options.shm)
        return fail(
            "%s came too late: with no SPANK prolog, as under PrologFlags=RunInJob, it arrives "
            "with a node's first "
            "step, and sbcast, X11, a login or the site's settings needed the cell before that",
            options.scratch ? "--scratch" : "--shm");
    text_replace(&cell->start_dir, text_copy_or_null(job->work_dir));
    cell->policies.results_may_be_elsewhere = spans_nodes(job);
    cell->staging.submitted = time_of_submission(job);
    cell->staging.has_other_tasks = job->is_heterogeneous;
    if (staging_resolve(cell, &options.stage_ins, &options.stage_outs, true) < 0 ||
        note_staging(cell) < 0)
        return -1;
    STRINGS_EACH (item, &annotations)
        if (record_add(cell, &cell->annotations, item) < 0)
            return -1;
    return 0;
}

static bool names_node_index(const struct strings *paths)
{
    AUTO_STRINGS struct strings values = strings_split("n=0", " ");

    STRINGS_EACH (path, paths)
        if (pattern_varies_with(path, &values, "n"))
            return true;
    return false;
}

int slurm_request_name_files(const struct slurm_job *job, struct cell *cell)
{
    const struct ties ties = ties_of(cell);
    struct staging *staging = &cell->staging;
    AUTO_STRINGS struct strings variables = {0};
    int64_t index = 0;

    if (ties.nodes && (names_node_index(&staging->ins) || names_node_index(&staging->outs)) &&
        (index = controller_node_index(&ties.controller, ties.nodes)) < 0)
        return fail_in("cannot fill in %%n");
    items_add(&variables, "SLURM_JOB_ID", cell->id);
    items_add(&variables, "SLURM_JOB_USER", cell->user.name);
    items_add(&variables, "SLURM_JOB_NAME", job->name);
    items_add(&variables, "SLURM_JOB_SLUID", job->sluid);
    items_add(&variables, "SLURM_ARRAY_JOB_ID", job->array_job);
    items_add(&variables, "SLURM_ARRAY_TASK_ID", job->array_task);
    items_add(&variables, "SLURM_RESTART_COUNT", job->run);
    items_add(&variables, "SLURMD_NODENAME", cell->node);
    items_add_number(&variables, "SLURM_NODEID", index);
    strings_free(&staging->values);
    staging->values = job_pattern_values(&variables);
    staging->has_other_tasks |= job->array_task != NULL;
    return 0;
}

int slurm_request_refuse(const struct slurm_job *job, const struct config *config,
                         const char *reason, bool is_for_now, struct cell **cell)
{
    const struct policies policies = policies_for(job, &(struct strings){0});
    AUTO_CELL struct cell *refusal = cell_new();

    if (request_identify(job->id, config, refusal) < 0 ||
        user_of_uid(job->uid, &refusal->user) < 0 || store_prepare(config) < 0)
        return -1;
    refusal->policies = policies_copy(&policies);
    refusal->annotations = ties_annotations(config, job->run);
    items_add(&refusal->annotations, TIE_REFUSAL, reason);
    items_add(&refusal->annotations, TIE_DEFERRED, is_for_now ? "1" : NULL);
    job_cgroup_prepare_adoption(&refusal->adoption);
    refusal->scratch.backend = text_copy("dir");
    refusal->persistent = refusal->life.is_placeholder = true;
    refusal->kill_timeout = config->kill_timeout;
    refusal->state = CELL_LIVE;
    *cell = TAKE(refusal);
    return 0;
}
