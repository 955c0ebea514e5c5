#include "slurm/start.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/eviction.h"
#include "cell/fitness.h"
#include "cell/life.h"
#include "cell/sweep.h"
#include "config/state_note.h"
#include "linux/event.h"
#include "record/bulletin.h"
#include "record/record.h"
#include "slurm/exemption.h"
#include "slurm/facts.h"
#include "slurm/job.h"
#include "slurm/protocol.h"
#include "slurm/release.h"
#include "slurm/setback.h"
#include "slurm/settings.h"
#include "slurm/stepd.h"
#include "slurm/ties.h"
#include "slurm/turns.h"

#include <stdlib.h>
#include <string.h>

/* A job, with what has been added to the plugin's word on it. */
struct completed {
    struct slurm_job job;
    struct strings facts;
    char *options;
};

static void completed_free(struct completed *completed)
{
    strings_free(&completed->facts);
    free_pointer(&completed->options);
}

static char *options_of_part(const char *parts, int64_t index)
{
    for (; index > 0; index--) {
        parts = strstr(parts, PART_SEPARATOR);
        if (!parts)
            return NULL;
        parts += strlen(PART_SEPARATOR);
    }

    const char *end = strstr(parts, PART_SEPARATOR);
    size_t length = end ? (size_t)(end - parts) : strlen(parts);

    return length ? text_copy_part(parts, length) : NULL;
}

/* Hooks can do without the facts, but options and folders cannot. */
static int complete(const struct slurm_job *given, const struct config *config, const char *parts,
                    struct completed *completed)
{
    const struct controller controller = controller_of(config);
    const struct strings *facts = &completed->facts;
    struct slurm_job *job = &completed->job;
    bool has_sluid = release_has(getenv(VERSION_VARIABLE), "SLUID");

    *job = *given;
    job->facts = facts;
    if ((parts || slurm_request_needs_facts(config)) &&
        facts_ask(&controller, job->id, has_sluid, &completed->facts) < 0) {
        if (parts || slurm_request_uses_pattern(config, "%S"))
            return fail_in("cannot ask Slurm about the job");
        log_line("cell %s: its hooks lack some variables: %s", job->id, error_text());
    }
    if (!job->work_dir)
        job->work_dir = items_text(facts, "SLURM_JOB_WORK_DIR", NULL);
    if (parts) {
        job->options = completed->options =
            options_of_part(parts, items_number(facts, FACT_PART, 0));
        job->nodes = items_text(facts, FACT_NODES, NULL);
        job->run = items_text(facts, "SLURM_JOB_RESTART_COUNT", NULL);
        job->is_heterogeneous = items_text(facts, FACT_PART, NULL);
    }
    return 0;
}

bool slurm_job_has_options(const struct slurm_job *job, const struct config *config,
                           const char *parts)
{
    __attribute__((cleanup(completed_free))) struct completed completed = {0};

    return parts && (complete(job, config, parts, &completed) < 0 || completed.options);
}

static int build(const struct slurm_job *given, const struct config *config, const char *parts,
                 int64_t *shortfall)
{
    __attribute__((cleanup(completed_free))) struct completed completed = {0};
    const struct slurm_job *job = &completed.job;
    AUTO_CELL struct cell *cell = NULL;
    __attribute__((unused)) AUTO_CLOSE int reservation = state_note_reserve(config->node);

    /* Slurm drains the node and holds the job if we hang. */
    if (fitness_check_for_job(config) < 0)
        return -1;
    evict_to_make_room(config, 0);
    if (complete(given, config, parts, &completed) < 0)
        return fail_blaming(BLAME_NODE);
    if (slurm_request_resolve(job, config, &cell) < 0)
        return -1;
    /* Another has built it, or has left a refusal. */
    if (sweep_take_id(config, cell) < 0)
        return error_code() == EEXIST ? 0 : -1;
    if (cell_build(cell) == 0 && slurm_job_note_stepd(job, cell) == 0) {
        slurm_job_leave_shortcut(cell);
        bulletin_set(config, BULLETIN_FAULT, NULL);
        return 0;
    }

    struct error cause = *error_current();

    *shortfall = cell->scratch.shortfall;
    cell->adoption.superseded = true;
    slurm_job_end_cell(cell);
    *error_current() = cause;
    return -1;
}

/* If the refusal cannot be recorded, the tasks still find no cell. */
static void refuse(const struct slurm_job *job, const struct config *config, const char *reason,
                   bool is_for_now)
{
    AUTO_CELL struct cell *refusal = NULL;

    if (slurm_request_refuse(job, config, reason, is_for_now, &refusal) < 0 ||
        sweep_take_id(config, refusal) < 0)
        log_line("cell %s: %s", job->id, error_text());
}

struct building {
    struct config config;
    const char *parts;
};

static int load_and_build(struct attempt *attempt)
{
    struct building *building = attempt->context;
    struct config *config = &building->config;

    config_free(config);
    if (slurm_config_load_to_build(config) < 0)
        return -1;
    if (config->complaints.count)
        log_line("%s%s", config->complaints.items[0],
                 config->is_last_good ? "; the last good settings are in force" : "");
    return config_turns_cells_off(config)
               ? 0
               : build(attempt->job, config, building->parts, &attempt->shortfall);
}

static void build_or_refuse(const struct slurm_job *job, const char *parts, bool is_in_prolog)
{
    struct building building = {.parts = parts};
    struct attempt attempt = {load_and_build, job, &building.config, .context = &building};

    attempt.is_in_prolog = is_in_prolog;
    if (setback_see_through(&attempt) < 0) {
        const struct error cause = *error_current();

        log_line("cell %s: %s", job->id, cause.text);
        /* The job's first task takes up the wait. Until then nobody may build without its options.
         */
        if (cause.code != ETIME || job->options)
            refuse(job, &building.config, cause.text, cause.code == ETIME);
    }
    config_free(&building.config);
}

static bool is_this_run(const struct slurm_job *job, struct cell *cell)
{
    if ((job->uid >= 0 && job->uid != cell->user.uid) || cell_observe(cell) != CELL_LIVE)
        return false;
    if (job->run && ties_of(cell).run)
        return text_equal(job->run, ties_of(cell).run);
    return !ties_of(cell).used || slurm_job_has_other_steps(job, cell->node);
}

void slurm_job_start(const struct slurm_job *job, const struct config *config)
{
    AUTO_CELL struct cell *former = NULL;

    if (slurm_job_open(job, config, &former) == 0) {
        if (is_this_run(job, former)) {
            if (slurm_job_note_stepd(job, former) == 0)
                slurm_job_leave_shortcut(former);
            return;
        }
        former->adoption.superseded = true;
        record_note(former, &former->adoption.superseded);
        slurm_job_end_cell(former);
    }
    if (job->uid >= 0 && !exemption_is_unallocated(job))
        build_or_refuse(job, NULL, true);
}

static void add_options(const struct slurm_job *job, const struct config *config, const char *parts,
                        struct cell *cell)
{
    __attribute__((cleanup(completed_free))) struct completed completed = {0};
    int result = complete(job, config, parts, &completed);

    if (cell_claim(cell, clock_now() + MINUTE) < 0)
        return;
    if (!ties_of(cell).has_options && !cell_is_closed(cell)) {
        if (result == 0 && !completed.options)
            ties_mark(cell, TIE_HAS_OPTIONS, true);
        else if (result < 0 || slurm_request_add_options(&completed.job, cell) < 0)
            record_annotate(cell, TIE_REFUSAL, error_text());
    }
    record_unlock(cell);
}

/* slurmd may take a requeued run for the one before, and give it no prolog and no extern step. */
static bool is_called_by_live_step(const struct slurm_job *job, const char *node)
{
    AUTO_STEPDS struct stepds stepds = {0};

    if (job->stepd)
        stepds_find_of_job(node, job->id, &stepds);
    for (size_t i = 0; i < stepds.count; i++)
        if (stepds.items[i].process.pid == job->stepd)
            return true;
    return false;
}

/* Slurm also joins for its own scripts, as root, before a job and after it. */
static void build_if_job_is_here(const struct slurm_job *given, const struct config *config,
                                 const char *parts)
{
    const struct controller controller = controller_of(config);
    struct slurm_job job = *given;

    if (!stepd_extern_listens(config->node, job.id) && !is_called_by_live_step(&job, config->node))
        return;
    if (job.uid <= 0 && controller_owner(&controller, job.id, &job.uid) < 0)
        log_line("cell %s: cannot learn the job's user: %s", job.id, error_text());
    if (job.uid >= 0)
        build_or_refuse(&job, parts, false);
}

/* Returns NULL if there is none. A builder gives up by itself on what hangs. */
static struct cell *await_builder(const struct slurm_job *job, const struct config *config)
{
    for (struct retry retry = retry_until(NEVER);; retry_wait(&retry)) {
        AUTO_CELL struct cell *cell = NULL;

        if (slurm_job_open(job, config, &cell) < 0)
            return NULL;

        int state = cell_observe(cell);
        bool is_being_built =
            state == CELL_STARTING || (state == CELL_STOPPING && record_has_owner(cell));

        if (event_interrupted() || (state >= 0 && !is_being_built))
            return TAKE(cell);
    }
}

static bool is_wanting(const struct cell *cell, const char *parts)
{
    return !cell || (parts && ties_of(cell).is_deferred);
}

/* In turn, so that nobody builds it without the options while another waits to build it with them.
 */
static struct cell *build_in_turn(const struct slurm_job *job, const struct config *config,
                                  const char *parts)
{
    AUTO_CLOSE int turn = turn_take_for_job(config->node, job->id);
    AUTO_CELL struct cell *cell = await_builder(job, config);

    if (turn == TURN_IS_TAKEN || !is_wanting(cell, parts))
        return TAKE(cell);
    /* A teardown would kill what the job has here already, such as its extern step's task. */
    if (cell && cell_claim(cell, clock_now() + MINUTE) == 0 && !record_is_gone(cell))
        record_delete(cell);
    cell_free(&cell);
    build_if_job_is_here(job, config, parts);
    return await_builder(job, config);
}

void slurm_job_provide(const struct slurm_job *job, const struct config *config, const char *parts)
{
    AUTO_CELL struct cell *cell = await_builder(job, config);

    /* Its record may have been lost. */
    if (!cell && sweep_restore_record(config, job->id))
        cell = await_builder(job, config);
    if (is_wanting(cell, parts) && !exemption_of(job, config)) {
        cell_free(&cell);
        cell = build_in_turn(job, config, parts);
    }
    if (cell && parts && !ties_of(cell).has_options && !ties_of(cell).refusal)
        add_options(job, config, parts, cell);
}
