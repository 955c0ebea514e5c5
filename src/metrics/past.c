#include "metrics/past.h"

#include "cell/survey.h"
#include "job/farewell.h"
#include "job/start.h"
#include "record/history.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct walk {
    bool (*visit)(struct cell *cell, void *context);
    void *context;
    bool wants_more;
    struct strings seen; /* one may move to the history while we look */
};

static void visit_record(struct cell *cell, enum cell_state state, void *context)
{
    struct walk *walk = context;

    (void)state;
    if (!walk->wants_more || !cell->account.ended || !cell->account.history_size)
        return;
    strings_add(&walk->seen, text_copy(cell->name));
    walk->wants_more = walk->visit(cell, walk->context);
}

static bool visit_entry(struct cell *cell, void *context)
{
    const struct walk *walk = context;

    return strings_contain(&walk->seen, cell->name) || walk->visit(cell, walk->context);
}

int past_each(const struct config *config, bool (*visit)(struct cell *cell, void *context),
              void *context)
{
    struct walk walk = {visit, context, true};
    int result = survey_cells(config, &(struct survey){.visit = visit_record, .context = &walk});

    if (result >= 0)
        result = walk.wants_more ? history_each(config, visit_entry, &walk) : 0;
    strings_free(&walk.seen);
    return result;
}

struct search {
    const char *name;
    int64_t uid;
    cell_finder *visit;
    void *context;
    bool is_found;
};

static void offer(struct search *search, struct cell *cell, const char *state)
{
    if (search->is_found ||
        (!cell_is_called(cell, search->name) && !text_equal(job_label_of(cell), search->name)) ||
        (search->uid >= 0 && (cell->user.uid != search->uid || !job_was_started_in(cell))))
        return;
    search->is_found = true;
    search->visit(cell, state, search->context);
}

static void offer_present(struct cell *cell, enum cell_state state, void *search)
{
    offer(search, cell, cell_state_name(state));
}

static bool offer_past(struct cell *cell, void *context)
{
    struct search *search = context;

    offer(search, cell, NULL);
    return !search->is_found;
}

int past_find(const struct config *config, const char *name, int64_t uid, cell_finder *visit,
              void *context)
{
    struct search search = {name, uid, visit, context};
    const struct survey survey = {
        .id = strchr(name, '_') ? NULL : name, .visit = offer_present, .context = &search};

    if (survey_cells(config, &survey) < 0 ||
        (!search.is_found && history_each(config, offer_past, &search) < 0))
        return -1;
    return search.is_found;
}

bool past_was_preempted(const struct cell *cell)
{
    return text_equal(cell->account.outcome, "cancelled") && farewell_is_for_preemption(cell);
}

const char *past_outcome_in_words(const struct cell *cell)
{
    return past_was_preempted(cell) ? "preempted" : cell->account.outcome;
}

int64_t past_exit_code(const struct cell *cell)
{
    return cell->account.exit_code ? strtol(cell->account.exit_code, NULL, 10) : -1;
}

int64_t past_wall(const struct cell *cell)
{
    const struct account *account = &cell->account;

    return account->started && account->ended ? cell_time_run(cell) : -1;
}

int64_t past_cleanup(const struct cell *cell)
{
    const struct account *account = &cell->account;

    /* Scratch that was held is no slow cleanup. */
    return account->released && !cell->hold.untold && !cell->hold.bytes
               ? MAX(account->released - account->ended, 0)
               : -1;
}
