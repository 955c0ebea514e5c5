#include "slurm/conf.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/syntax.h"
#include "slurm/controller.h"

#include <ctype.h>
#include <string.h>

static int take_line(const struct strings *words, void *items)
{
    AUTO_FREE char *key = text_copy(words->items[0]);

    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    items_add(items, key, words->items[1]);
    return 0;
}

int slurm_conf_read(struct strings *items)
{
    return syntax_read(slurm_conf_path(), take_line, items);
}

const char *slurm_conf_container(const struct strings *items)
{
    const char *type =
        items_text(items, "namespacetype", items_text(items, "jobcontainertype", "none"));

    return strcasestr(type, "none") ? NULL : type;
}

bool slurm_conf_contains_jobs(const struct strings *items)
{
    const char *flags = items_text(items, "prologflags", "");

    return strcasestr(flags, "contain") || strcasestr(flags, "x11") ||
           strcasestr(flags, "runinjob");
}
