#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/fields.h"

#include <inttypes.h>

#define FLAGS "noheader,h format,o= Node,N all,a partition,p= clusters,M="

static const char *state_of(const struct strings *node, bool in_full)
{
    int64_t spare = items_number(node, "free_cpus", 0);
    bool idle = spare == items_number(node, "cpus", 0);

    if (flags_has(node, "drain"))
        return (const char *[]){"drng", "draining", "drain", "drained"}[2 * idle + in_full];
    return idle ? "idle"
                : (const char *[]){"alloc", "allocated", "mix", "mixed"}[2 * (spare > 0) + in_full];
}

/* With no items, this gives the heading. */
static char *value_of(char letter, const void *context)
{
    const struct strings *node = context;
    AUTO_FREE char *memory = text_format("%" PRId64, items_number(node, "memory", 0) / MIB);
    const struct {
        char letter;
        const char *head;
        const char *value;
    } fields[] = {
        {'P', "PARTITION", PARTITION "*"},
        {'R', "PARTITION", PARTITION},
        {'a', "AVAIL", "up"},
        {'l', "TIMELIMIT", "infinite"},
        {'D', "NODES", "1"},
        {'t', "STATE", state_of(node, false)},
        {'T', "STATE", state_of(node, true)},
        {'N', "NODELIST", items_text(node, "node", "")},
        {'n', "HOSTNAMES", items_text(node, "node", "")},
        {'c', "CPUS", items_text(node, "cpus", "")},
        {'m', "MEMORY", memory},
        {'E', "REASON", items_text(node, "drain", "none")},
    };

    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].letter == letter)
            return text_printable(node->count ? fields[i].value : fields[i].head);
    error_set(0, "cannot honour the field %%%c", letter);
    return NULL;
}

static int sinfo(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings node = {0};

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0 ||
        client_ask("node", NULL, NULL, &node) < 0)
        return -1;

    const char *format = items_text(&flags, "format", "%9P %.5a %.10l %.6D %.6t %N");

    if (!flags_has(&flags, "noheader") && format_print(format, value_of, &(struct strings){0}) < 0)
        return -1;
    return format_print(format, value_of, &node);
}

const struct slurm_command sinfo_command = {"sinfo", "", FLAGS, sinfo};
