#include "cell/survey.h"

#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "record/store.h"
#include "resource/scratch/label.h"
#include <string.h>

static void visit(struct cell *cell, void *context)
{
    const struct survey *survey = context;
    int state = cell_observe(cell);

    if (state >= 0 && (!survey->id || cell_is_called(cell, survey->id)))
        survey->visit(cell, (enum cell_state)state, survey->context);
}

int survey_cells(const struct config *config, const struct survey *survey)
{
    AUTO_STRINGS struct strings names = {0};
    struct survey context = *survey;
    int unreadable = 0;

    if (store_list(config, survey->id, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names) {
        AUTO_CELL struct cell *cell = NULL;

        if (survey->only_retired && !strchr(name, '@'))
            continue;
        if (store_open(config, name, &cell) == 0) {
            visit(cell, &context);
        } else if (error_code() != ENOENT && error_code() != ENODATA) {
            if (!survey->quiet)
                log_error();
            unreadable++;
        }
    }
    if (survey->with_orphans && label_each_orphan(config, visit, &context) < 0) {
        log_error();
        unreadable++;
    }
    return unreadable;
}
