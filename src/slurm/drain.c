#include "slurm/drain.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/blockers.h"
#include "cell/fitness.h"
#include "cell/survey.h"
#include "cell/sweep.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "record/bulletin.h"
#include "slurm/job_cgroup.h"
#include "slurm/node_state.h"
#include "slurm/settings.h"
#include "slurm/ties.h"
#include "slurm/turns.h"

#include <sys/param.h>
#include <unistd.h>

#define LONGEST_PAUSE (15 * SECOND)

static void drain(const struct controller *controller, const char *reason)
{
    int changed = node_state_drain(controller, reason);

    if (changed < 0)
        log_line("cannot drain node %s: %s", controller->node, error_text());
    else if (changed)
        log_line("draining node %s: %s", controller->node, reason);
}

/* At every try, since the node may have been put back in service meanwhile. */
void drain_if_due(struct cell *cell)
{
    int64_t after = ties_of(cell).drain_after;

    if (!after || !cell->life.stuck_since || clock_now() < cell->life.stuck_since + after)
        return;
    /* Without the note, another cell's end resumes the node until our next try. */
    if (!ties_of(cell).drained)
        ties_mark(cell, TIE_DRAINED, true);
    error_set(0, "cell %s is stuck: %.150s", cell->id, cell->life.problem);
    blockers_blame(cell);

    AUTO_FREE char *reason = text_copy(error_text());
    const struct controller controller = ties_of(cell).controller;

    drain(&controller, reason);
}

static void notice_drain(struct cell *cell, enum cell_state state, void *context)
{
    (void)state;
    *(bool *)context |= ties_of(cell).drained;
}

static int resume_unless_needed(const struct config *config, const struct controller *controller)
{
    AUTO_FREE char *fault = bulletin_fault(config);
    bool is_needed = fault;
    int unread = survey_cells(
        config, &(struct survey){.quiet = true, .visit = notice_drain, .context = &is_needed});

    if (is_needed)
        return 0;
    if (unread)
        return fail_in("another cell may need the node drained");
    return node_state_resume(controller) < 0 ? fail_in("the node cannot be resumed") : 0;
}

/* The note goes first, so that of two cells that end together, one finds that it is the last. */
int drain_lift(struct cell *cell)
{
    if (!ties_of(cell).drained)
        return 0;
    if (ties_mark(cell, TIE_DRAINED, false) < 0)
        return -1;

    const struct config place = {.state_dir = cell->state_dir, .node = cell->node};
    const struct controller controller = ties_of(cell).controller;

    if (resume_unless_needed(&place, &controller) == 0)
        return 0;

    const struct error cause = *error_current();

    ties_mark(cell, TIE_DRAINED, true);
    return fail("it is clean, but %s", cause.text);
}

/* A failed trial keeps the node out, but does not take it out: if the administrator has resumed it,
 * the next job decides. Returns whether all is well and the controller knows. */
static bool review(const struct config *config, bool is_suspect, enum fitness *fitness)
{
    const struct controller controller = controller_of(config);

    *fitness = fitness_review(config, is_suspect ? SUSPECTS_CELLS : SUSPECTS_NOTHING);

    const struct error finding = *error_current();

    if (config->drain_after && *fitness == UNFIT)
        drain(&controller, finding.text);
    if (*fitness == FIT)
        return resume_unless_needed(config, &controller) == 0;
    *error_current() = finding;
    return false;
}

int drain_review(const struct config *config)
{
    enum fitness fitness = FIT;

    if (!review(config, false, &fitness) && fitness == FIT)
        log_trace("%s", error_text());
    return fitness == FIT ? 0 : -1;
}

/* The settings are read each time, since they may be what is being mended. */
static _Noreturn void nurse(const char *node, bool is_suspect)
{
    enum fitness fitness = FIT;
    AUTO_CLOSE int turn = turn_take(node, TURN_OF_NURSE, 0);

    for (int64_t pause = SECOND / 2; turn != TURN_IS_TAKEN;
         pause = MIN(pause + pause / 2, LONGEST_PAUSE)) {
        __attribute__((cleanup(config_free))) struct config config = {0};

        if (slurm_config_load_as_noted(&config, node, SCRUTINY_KEEP) == 0 && fitness != FIT)
            sweep_all(&config, NULL);
        if (review(&config, is_suspect, &fitness))
            break;
        /* From here on the bulletin says so, or else the state folder fails its check. */
        is_suspect = false;
        event_wait_readable(-1, clock_now() + pause);
    }
    _exit(0);
}

void drain_for_fault(const struct config *config, const char *job)
{
    const struct controller controller = controller_of(config);
    const struct error fault = *error_current();

    if (config->drain_after)
        drain(&controller, fault.text);
    if (child_fork() == 0) {
        job_cgroup_leave(job);
        daemon_detach("jobcell-sweep", NULL, 0);
        nurse(config->node, true);
    }
    *error_current() = fault;
}

/* slurmd must not wait for a deletion, or for a controller that waits for slurmd. */
void drain_review_in_background(const struct config *config)
{
    if (child_fork() != 0)
        return;
    /* What the node needs may still be on its way, so only the timer or a job finds fault. */
    daemon_detach("jobcell-sweep", NULL, 0);
    if (!config->is_broken && (sweep_all(config, NULL) < 0 || fitness_check(config) < 0))
        _exit(1);
    nurse(config->node, false);
}
