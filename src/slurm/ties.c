#include "slurm/ties.h"

#include "base/items.h"
#include "record/record.h"

struct strings ties_annotations(const struct config *config, const char *run)
{
    struct strings items = {0};

    items_add(&items, "slurm.is_job", "1");
    items_add(&items, "slurm.run", run);
    items_add(&items, "slurm_conf", slurm_conf_path());
    items_add(&items, "slurm.bin_dir", config->scheduler_bin_dir);
    items_add_number(&items, "slurm.drain_after", config->drain_after);
    return items;
}

/* A text that has been cleared is noted as an empty one. */
static const char *text_of(const struct strings *items, const char *key)
{
    const char *text = items_text(items, key, "");

    return *text ? text : NULL;
}

struct ties ties_of(const struct cell *cell)
{
    const struct strings *items = &cell->annotations;
    const char *conf = text_of(items, "slurm_conf");

    return (struct ties){
        .is_job = items_number(items, "slurm.is_job", 0),
        .run = text_of(items, "slurm.run"),
        .controller = {conf ? conf : slurm_conf_path(), text_of(items, "slurm.bin_dir"),
                       cell->node},
        .nodes = text_of(items, TIE_NODES),
        .is_one_step = items_number(items, TIE_ONE_STEP, 0),
        .is_deferred = items_number(items, TIE_DEFERRED, 0),
        .has_options = items_number(items, TIE_HAS_OPTIONS, 1),
        .stepds_inside = items_number(items, TIE_STEPDS_INSIDE, 0),
        .drain_after = items_number(items, "slurm.drain_after", 0),
        .used = items_number(items, TIE_USED, 0),
        .knows_of_memory = items_number(items, TIE_KNOWS_OF_MEMORY, 0),
        .refusal = text_of(items, TIE_REFUSAL),
        .drained = items_number(items, TIE_DRAINED, 0),
        .is_logged = items_number(items, TIE_LOGGED, 0),
        .is_in_output = items_number(items, TIE_IN_OUTPUT, 0),
        .retried_at = items_number(items, TIE_RETRIED_AT, 0),
    };
}

int ties_mark(struct cell *cell, const char *key, bool value)
{
    return record_annotate(cell, key, value ? "1" : "");
}
