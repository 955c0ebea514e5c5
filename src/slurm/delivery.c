#include "slurm/delivery.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "linux/errand.h"
#include "record/record.h"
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
    const struct strings *values = &cell->staging.values;

    if (items_number(values, "a", 0) == NOT_A_TASK || !values->count)
        return text_copy(cell->id);
    return text_format("%s_%s", items_text(values, "A", ""), items_text(values, "a", ""));
}

static void comment(const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_FREE char *job = job_name(cell);
    AUTO_FREE char *address = hold_address(cell);
    AUTO_FREE char *text =
        cell->hold.since ? text_format("jobcell: stage-out failed, see: jobcell fetch %s held-%s",
                                       address, cell->id)
                         : text_format("jobcell: stage-out failed on %s", cell->node);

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

    if (stepds_find(node, &stepds) < 0)
        return true;
    for (const struct stepd *stepd = stepds.items; stepd && stepd < stepds.items + stepds.count;
         stepd++)
        if (text_equal(stepd->job, job->id) && stepd->kind == STEP_OF_TASKS && stepd->has_tasks &&
            stepd->process.pid != job->stepd)
            return true;
    return false;
}

static int deliver_here(const struct slurm_job *job, struct cell *cell)
{
    if (cell_claim(cell, clock_now() + cell_teardown_patience(cell)) < 0)
        return -1;

    int result =
        cell_is_closed(cell) ? 0 : cell_stage_out(cell, !has_running_steps(job, cell->node));

    if (result < 0 && cell->hold.since && !ties_of(cell).told) {
        AUTO_FREE char *description = hold_describe(cell);

        log_line("%s", description);
        comment(cell);
        ties_mark(cell, TIE_TOLD, true);
    } else if (result < 0 && !cell->hold.since) {
        log_line("cell %s: %s; see `jobcell held` once the job is over", cell->id, error_text());
        comment(cell);
    }
    record_unlock(cell);
    return result;
}

/* Fails only if one of them says that its stage-out has. */
static int deliver_elsewhere(const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_STRINGS struct strings lines = {0};
    int status = controller_ask_nodes_to_deliver(&controller, cell->id, ties_of(cell).nodes,
                                                 &cell->user, &lines);

    STRINGS_EACH (line, &lines)
        if (strstr(line, "jobcell: "))
            log_line("%s", strstr(line, "jobcell: ") + strlen("jobcell: "));
    if (status != 0 && status != UNDELIVERED_STATUS)
        log_line("cell %s: the job's other nodes take no more steps, and stage out as it completes",
                 cell->id);
    return status == UNDELIVERED_STATUS ? -1 : 0;
}

enum message delivery_make(const struct slurm_job *job, const struct config *config,
                           enum delivery_moment moment)
{
    AUTO_CELL struct cell *cell = NULL;

    if (slurm_job_open(job, config, &cell) < 0) {
        if (error_code() == ENOENT && text_equal(config->base_path, "none"))
            return MESSAGE_DONE;
        log_line("cell %s: cannot stage out: %s; see `jobcell held` once the job is over", job->id,
                 error_text());
        return MESSAGE_UNDELIVERED_HERE;
    }

    bool spans_nodes = cell->policies.results_may_be_elsewhere;

    if (!cell->staging.outs.count || (moment == AFTER_FIRST_STEP && !ties_of(cell).is_one_step))
        return MESSAGE_DONE;
    /* The first node has delivered before it asked. */
    if (moment == WHEN_ASKED && ties_of(cell).told)
        return MESSAGE_UNDELIVERED_HERE;

    bool failed = deliver_here(job, cell) < 0;

    if (moment == AFTER_SCRIPT && ties_of(cell).nodes)
        failed |= deliver_elsewhere(cell) < 0;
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
