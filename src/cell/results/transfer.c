#include "cell/results/transfer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/units.h"
#include "cell/results/copier.h"
#include "linux/event.h"
#include "linux/shared.h"
#include "resource/cgroup/cgroup.h"
#include "resource/namespace/enter.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

/* For a copier to notice TERM and begin to tidy up. */
#define CANCEL_PATIENCE (3 * SECOND)

/* Fails when the copier has made no progress for `patience`, or if `interruptible` when we are. */
static int await(const struct copier *copier, const struct child *child, int64_t patience,
                 bool interruptible)
{
    const struct copier_outcome *outcome = copier->outcome;
    struct progress_line line = progress_begin();
    uint64_t seen = outcome->state.steps;
    int64_t deadline = clock_now() + patience;
    int result = 0;

    while (result == 0 && !child->ended) {
        event_wait(-1, 0, MIN(line.next, clock_now() + SECOND));
        progress_draw(&line, outcome->state.bytes, outcome->total, "%s of %s",
                      size_format(outcome->state.bytes).text, copier->source);
        if (outcome->state.steps != seen)
            deadline = clock_now() + patience;
        seen = outcome->state.steps;
        if (interruptible && event_interrupted())
            result = fail("the copy of %s was cancelled", copier->source);
        else if (clock_now() >= deadline)
            result = fail("the copy of %s made no progress for %s", copier->source,
                          duration_format(patience).text);
    }
    progress_end(&line);
    return child->ended && outcome->succeeded ? 0 : result;
}

/* Sets `killed` if the copier had no chance to tidy up. */
static int run_copier(struct cell *cell, const struct copier *copier, const char *leaf,
                      bool *killed)
{
    struct child child = {0};
    struct step step = {
        .leaf = leaf,
        .body = copier_main,
        .open_on_host = copier_open_on_host,
        .context = copier,
        .child = &child,
        .part_of_teardown = copier->direction != TRANSFER_IN,
    };
    bool cancellable = !copier->only_tidies && !copier_spills(copier);

    if (step_spawn(cell, &step) < 0)
        return -1;
    step_release(&step);
    /* A visitor must not keep the cell's mounts in use. */
    if (cell->state == CELL_LIVE)
        namespace_close(&cell->namespaces);

    int result = await(copier, &child,
                       copier->only_tidies ? CANCEL_PATIENCE : cell->staging.timeout, cancellable);
    struct error cause = *error_current();

    if (!child.ended) {
        kill(child.pid, SIGTERM);
        if (await(copier, &child, CANCEL_PATIENCE, false) < 0 && !child.ended)
            kill(child.pid, SIGKILL);
        event_wait_child(&child, clock_now() + CANCEL_PATIENCE);
    }
    *killed = child.ended && child_exit_code(&child) > 128;
    *error_current() = result < 0 ? cause : copier->outcome->error;
    step_close(cell, &step);
    if (copier->outcome->succeeded)
        return 0;
    if (!*error_text() && child_exit_code(&child) == 128 + SIGKILL && cell->limits.memory)
        error_set(0, "the copy of %s was killed; what it puts in memory counts against --mem %s",
                  copier->source, size_format(cell->limits.memory).text);
    if (!*error_text())
        error_set(0, "the copy of %s was cut short (status %d)", copier->source,
                  child_exit_code(&child));
    return -1;
}

static void tell_of_changes(const struct cell *cell, const struct copier *copier)
{
    const struct copy_state *state = &copier->outcome->state;

    if (state->left_out)
        log_line("cell %s: %" PRId64 " entries of %s are unreadable or too deep, and are not kept",
                 cell->id, (int64_t)state->left_out, copier->source);
    if (state->renamed)
        log_line("cell %s: --stage-out to %s: another result of this submission has the same name, "
                 "so ours is called %s",
                 cell->id, copier->destination, state->first_renamed);
    if (state->renamed > 1)
        log_line("cell %s: --stage-out to %s: the names of %" PRId64
                 " more end in .%s for that reason",
                 cell->id, copier->destination, state->renamed - 1, copier->rivalry->suffix);
}

int transfer(struct cell *cell, const struct transfer *wanted)
{
    enum direction direction = wanted->direction;
    const char *source = wanted->source;
    struct leaf_name name = step_new_leaf(STEP_LEAF_PREFIX);
    const char *leaf = direction == TRANSFER_IN ? name.text : ASIDE;
    /* On the way out it is the same for every try, so that one removes what another has left. */
    AUTO_FREE char *temporary =
        text_format(".jobcell-%s.part", direction == TRANSFER_IN ? name.text : cell->generation);
    struct copier copier = {direction,
                            source,
                            wanted->destination,
                            temporary,
                            .rivalry = wanted->rivalry,
                            .folders_to_make = wanted->folders_to_make,
                            .measures = progress_begin().next != NEVER,
                            .outcome = shared_new(sizeof *copier.outcome)};
    bool killed = false;

    if (!copier.outcome)
        return -1;
    log_trace("cell %s: copying %s to %s", cell->id, source, wanted->destination);

    int result = run_copier(cell, &copier, leaf, &killed);
    struct error cause = *error_current();

    if (result == 0 && copier.outcome->skipped)
        result = TRANSFER_SKIPPED;
    else if (result < 0 && copier.outcome->has_no_source)
        result = TRANSFER_NO_SOURCE;
    cell->scratch.shortfall = copier.outcome->shortfall;
    tell_of_changes(cell, &copier);
    if (killed) {
        copier.only_tidies = true;
        run_copier(cell, &copier, leaf, &killed);
    }
    shared_free(copier.outcome, sizeof *copier.outcome);
    *error_current() = cause;
    return result;
}
