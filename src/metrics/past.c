#include "metrics/past.h"

#include "cell/survey.h"
#include "record/history.h"

#include <stdlib.h>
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

int64_t past_exit_code(const struct cell *cell)
{
    return cell->account.exit_code ? strtol(cell->account.exit_code, NULL, 10) : -1;
}

int64_t past_wall(const struct cell *cell)
{
    const struct account *account = &cell->account;

    return account->started && account->ended ? MAX(account->ended - account->started, 0) : -1;
}

int64_t past_cleanup(const struct cell *cell)
{
    const struct account *account = &cell->account;

    /* Scratch that was held is no slow cleanup. */
    return account->released && !cell->hold.untold && !cell->hold.bytes
               ? MAX(account->released - account->ended, 0)
               : -1;
}
