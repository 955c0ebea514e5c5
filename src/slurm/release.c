#include "slurm/release.h"

#include "base/memory.h"
#include "base/text.h"

#include <slurm/releases/rows.h>
#include <string.h>

static const struct {
    const char *first;
    const char *traits;
} rows[] = {RELEASE_ROWS};

const char *release_traits(const char *version)
{
    const char *traits = NULL;

    for (size_t i = 0; version && i < LENGTH(rows); i++)
        if (strncmp(version, rows[i].first, strlen("YY.MM.")) == 0 &&
            strverscmp(version, rows[i].first) >= 0)
            traits = rows[i].traits;
    return traits;
}

bool release_has(const char *version, const char *trait)
{
    return release_traits(version) && text_has_word(release_traits(version), " ", trait);
}

const char *release_plugin_folder(void)
{
    return PLUGIN_FOLDER;
}
