#include "slurm/delivery.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "cell/results/staging.h"
#include "linux/errand.h"
#include "linux/event.h"
#include "record/record.h"
#include "slurm/exemption.h"
#include "slurm/job.h"
#include "slurm/stepd.h"
#include "slurm/ties.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its plain id would stand for the whole array, if it is the array's own. */
static char *job_name(const struct cell *cell)
{
    char *task = staging_task_name(&cell->staging);

    return task ? task : text_copy(cell->id);
}

static void comment(const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_FREE char *job = job_name(cell);
    AUTO_FREE char *address = hold_address(cell);
    const char *run =
        ties_of(cell).run ? ties_of(cell).run : items_text(&cell->staging.values, "r", "0");
    /* The comment outlives a requeue. */
    AUTO_FREE char *what = text_format("jobcell: the stage-out of run %s failed", run);
    AUTO_FREE char *text =
        cell->hold.since ? text_format("%s, see: jobcell fetch %s held-%s", what, address, cell->id)
                         : text_format("%s on %s", what, cell->node);

    if (controller_add_comment(&controller, job, text) < 0)
        log_trace("cell %s: %s", cell->id, error_text());
}

static char *describe(const struct cell *cell)
{
    if (cell->hold.since)
        return hold_describe(cell);
    return text_format("cell %s: its stage-out failed on %s, and its files could not be kept",
                       cell->id, cell->node);
}

/* When in doubt: yes. */
static bool has_running_steps(const struct slurm_job *job, const char *node)
{
    AUTO_STEPDS struct stepds stepds = {0};

    if (stepds_find_of_job(node, job->id, &stepds) < 0)
        return true;
    for (const struct stepd *stepd = stepds.items; stepd && stepd < stepds.items + stepds.count;
         stepd++)
        if (stepd->kind == STEP_OF_TASKS && stepd->has_tasks && stepd->process.pid != job->stepd)
            return true;
    return false;
}

static void tell_of_failure(struct cell *cell)
{
    bool is_decided = cell->hold.since || cell->staging.has_failed;
    AUTO_FREE char *description =
        is_decided ? describe(cell)
                   : text_format("cell %s: %s; see `jobcell held` once the job is over", cell->id,
                                 error_text());

    if (ties_of(cell).told)
        return;
    log_line("%s", description);
    comment(cell);
    if (is_decided)
        ties_mark(cell, TIE_TOLD, true);
}

/* With `gives_up`, the stage-out counts as failed whatever has been copied. */
static int deliver_here(const struct slurm_job *job, struct cell *cell, bool gives_up)
{
    int result = 0;

    if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0)
        return -1;
    if (gives_up && !cell_is_closed(cell)) {
        cell->staging.out = STAGE_OUT_FAILED;
        record_note(cell, &cell->staging.out);
    }
    if (!cell_is_closed(cell))
        result = cell_stage_out(cell, !has_running_steps(job, cell->node));
    if (result < 0)
        tell_of_failure(cell);
    record_unlock(cell);
    return result;
}

/* Returns srun's status, and adds to what the cell has `found`. */
static int ask_other_nodes(struct cell *cell)
{
    const struct ties ties = ties_of(cell);
    AUTO_STRINGS struct strings lines = {0};
    int status = controller_ask_nodes_to_deliver(&ties.controller, cell->id, ties.nodes,
                                                 &cell->user, &lines);

    STRINGS_EACH (line, &lines) {
        const char *ours =
            text_after(strstr(line, "jobcell: ") ? strstr(line, "jobcell: ") : "", "jobcell: ");
        const char *number = ours ? text_after(ours, FOUND_MARK) : NULL;

        if (number && !strings_contain(&cell->staging.found, number))
            strings_add(&cell->staging.found, text_copy(number));
        else if (ours && !number)
            log_line("%s", ours);
    }
    return status;
}

/* Returns how many of the sources have not been found. */
static int tell_of_missing_sources(const struct cell *cell, const char *where)
{
    const struct staging *staging = &cell->staging;
    int missing = 0;

    for (size_t i = 0; i < staging->outs.count; i += 2) {
        AUTO_FREE char *number = text_format("%zu", i / 2);

        if (strings_contain(&staging->found, number))
            continue;
        log_line("cell %s: --stage-out: there is no %s on %s", cell->id, staging->outs.items[i],
                 where);
        missing++;
    }
    return missing;
}

/* A step that is refused or killed says nothing of the nodes, so it is tried again. */
static int deliver_elsewhere(const struct slurm_job *job, struct cell *cell)
{
    for (int tries = 0; tries < 3 && !event_interrupted(); tries++) {
        int status = ask_other_nodes(cell);

        if (status == UNDELIVERED_STATUS)
            return -1;
        if (status == 0)
            return tell_of_missing_sources(cell, "any of the job's nodes")
                       ? deliver_here(job, cell, true)
                       : 0;
    }
    log_line("cell %s: the job's other nodes take no more steps, and stage out as it completes",
             cell->id);
    return 0;
}

/* No node of an srun hears from the others, but a mistyped source is missing on the first too. */
static void hint_at_missing_sources(const struct cell *cell)
{
    const struct ties ties = ties_of(cell);

    if (cell->staging.found.count * 2 < cell->staging.outs.count &&
        controller_node_index(&ties.controller, ties.nodes) == 0)
        tell_of_missing_sources(cell, cell->node);
}

/* After the failure to open it. Whoever has ended the cell has staged out too. */
static enum message answer_without_cell(const struct slurm_job *job, const struct config *config)
{
    const struct error cause = *error_current();

    if (cause.code == ENOENT && exemption_of(job, config))
        return MESSAGE_DONE;
    log_line("cell %s: cannot stage out: %s; if a result is missing once the job is over, see "
             "`jobcell held`",
             job->id, cause.text);
    return MESSAGE_UNDELIVERED_HERE;
}

enum message delivery_make(const struct slurm_job *job, const struct config *config,
                           enum delivery_moment moment, bool job_has_failed)
{
    AUTO_CELL struct cell *cell = NULL;

    if (slurm_job_open(job, config, &cell) < 0)
        return answer_without_cell(job, config);
    if (!cell->staging.outs.count || (moment == AFTER_FIRST_STEP && !ties_of(cell).is_one_step))
        return MESSAGE_DONE;
    /* The first node has delivered before it asked. */
    if (moment == WHEN_ASKED && ties_of(cell).told)
        return MESSAGE_UNDELIVERED_HERE;

    if (job_has_failed)
        hold_note_failure(cell);

    bool spans_nodes = ties_of(cell).nodes;
    bool failed = deliver_here(job, cell, false) < 0;

    if (moment == WHEN_ASKED)
        STRINGS_EACH (number, &cell->staging.found)
            log_line(FOUND_MARK "%s", number);
    if (moment == AFTER_SCRIPT && spans_nodes)
        failed |= deliver_elsewhere(job, cell) < 0;
    if (moment == AFTER_FIRST_STEP && spans_nodes && !failed)
        hint_at_missing_sources(cell);
    if (!failed)
        return MESSAGE_DONE;
    return moment == AFTER_SCRIPT || !spans_nodes ? MESSAGE_UNDELIVERED : MESSAGE_UNDELIVERED_HERE;
}

struct postscript {
    const struct user *user;
    const char *path;
    const char *text;
};

static int append(const void *context)
{
    const struct postscript *postscript = context;
    AUTO_CLOSE int fd =
        open(postscript->path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno("cannot open %s", postscript->path);
    return S_ISREG(status.st_mode) ? file_write_all(fd, postscript->text, strlen(postscript->text))
                                   : 0;
}

static int append_as_user(const void *context, progress_count *progress)
{
    (void)progress;
    return user_act_as(((const struct postscript *)context)->user, append, context);
}

void delivery_tell_late(struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;

    if (ties_of(cell).told)
        return;

    AUTO_FREE char *job = job_name(cell);
    AUTO_FREE char *description = describe(cell);
    AUTO_FREE char *text = text_format("jobcell: %s\n", description);
    AUTO_FREE char *path = controller_error_file(&controller, job);
    const struct postscript postscript = {&cell->user, path, text};

    if (!path || errand_run(&(struct errand){"writing to the job's output", append_as_user,
                                             &postscript, cell->kill_timeout}) < 0)
        log_line("cell %s: cannot tell its user: %s", cell->id, error_text());
    else
        ties_mark(cell, TIE_TOLD, true);
}
