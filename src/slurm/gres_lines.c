#include "slurm/gres_lines.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "config/gres.h"
#include "record/cell.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>

/* A twentieth is left for the file system's own tables, labels, and what is being deleted. */
static int measure(const struct config *config, int64_t *bytes)
{
    AUTO_CELL struct cell *cell = cell_new();

    cell->state_dir = text_copy(config->state_dir);
    cell->node = text_copy(config->node);
    cell->name = text_copy("");
    cell->scratch.base = text_copy(config->base_path);
    cell->limits.scratch = GIB;
    if (scratch_reach_base(cell) < 0 || scratch_choose_backend(cell, NULL, config) < 0 ||
        scratch_capacity(cell, bytes) < 0)
        return -1;
    *bytes -= *bytes / 20 + config->min_free;
    return *bytes > 0 ? 0 : fail("MinFree leaves no room for scratch");
}

/* Slurm takes the suffixes of sizes in a count. It is rounded down by less than 1%. */
static char *format_count(int64_t count)
{
    static const char *const suffixes[] = {"", "K", "M", "G", "T", "P"};
    size_t power = 0;

    for (; count >= 100 * KIB && power + 1 < LENGTH(suffixes); power++)
        count /= KIB;
    return text_format("%" PRId64 "%s", count, suffixes[power]);
}

int gres_lines_add(const struct config *config, const struct strings *slurm_conf,
                   struct strings *lines)
{
    const char *types = items_text(slurm_conf, "grestypes", "");
    struct gres gres;
    int64_t bytes = 0;

    if (gres_parse(config->scratch_gres, &gres) < 0 || measure(config, &bytes) < 0)
        return -1;

    AUTO_FREE char *count = format_count(bytes / gres.unit);

    if (!text_has_word(types, ",", gres.name))
        strings_add(lines, text_format("slurm.conf: GresTypes=%s%s%s", types, *types ? "," : "",
                                       gres.name));
    strings_add(lines, text_format("slurm.conf: NodeName=%s ... Gres=%s:%s", config->node,
                                   gres.name, count));
    strings_add(lines, text_format("gres.conf: NodeName=%s Name=%s Count=%s Flags=CountOnly",
                                   config->node, gres.name, count));
    return 0;
}
