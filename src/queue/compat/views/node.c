#include "queue/compat/views/node.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/machine.h"
#include "queue/client/client.h"
#include "queue/compat/flags.h"

#include <ctype.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

int node_read(struct strings *node)
{
    struct sysinfo system;
    struct utsname kernel;

    if (client_ask("node", NULL, NULL, node) < 0)
        return -1;
    if (sysinfo(&system) < 0 || uname(&kernel) < 0)
        return fail_errno("cannot ask the kernel about the machine");
    items_add(node, "host", machine_name());
    items_add(node, "arch", kernel.machine);
    strings_add(node, text_format("os=%s %s %s", kernel.sysname, kernel.release, kernel.version));
    strings_add(node, text_format("load=%.2f", (double)system.loads[1] / (1 << SI_LOAD_SHIFT)));
    items_add_number(node, "unused_memory", (int64_t)system.freeram * system.mem_unit);
    items_add_number(node, "booted", clock_calendar() - system.uptime * SECOND);
    return 0;
}

enum use {
    IDLE,
    MIXED,
    ALLOCATED,
    USES
};

static const struct node_state states[2][USES] = {
    {{"idle", "idle", "IDLE"}, {"mix", "mixed", "MIXED"}, {"alloc", "allocated", "ALLOCATED"}},
    {{"drain", "drained", "IDLE+DRAIN"},
     {"drng", "draining", "MIXED+DRAIN"},
     {"drng", "draining", "ALLOCATED+DRAIN"}},
};

static enum use use_of(const struct strings *node)
{
    int64_t spare = items_number(node, "free_cpus", 0);

    if (spare >= items_number(node, "cpus", 0))
        return IDLE;
    return spare > 0 ? MIXED : ALLOCATED;
}

const struct node_state *node_state(const struct strings *node)
{
    return &states[flags_has(node, "drain")][use_of(node)];
}

static int is_in_one(const struct strings *node, const char *word)
{
    static const char known[] =
        "all alloc allocated blocked cloud comp completing down drain drained draining drng fail "
        "future futr idle maint mix mixed no_respond npc perfctrs planned power_down power_up "
        "powered_down powering_down powering_up reboot_issued reboot_requested reserved resv unk "
        "unknown";
    const struct node_state *undrained = &states[false][use_of(node)];
    const struct node_state *state = node_state(node);
    AUTO_FREE char *true_of_it =
        text_format("all %s %s %s %s %s", undrained->code, undrained->name, state->code,
                    state->name, state == undrained ? "" : "drain");

    if (!text_has_word(known, " ", word))
        return fail("invalid node state: %.40s", word);
    return text_has_word(true_of_it, " ", word);
}

int node_is_in(const struct strings *node, const char *wanted)
{
    AUTO_STRINGS struct strings words = strings_split(wanted, "&");
    int result = true;

    STRINGS_EACH (word, &words) {
        bool is_negated = *word == '~';

        for (char *at = word; *at; at++)
            *at = (char)tolower((unsigned char)*at);

        int is_in = is_in_one(node, word + is_negated);

        if (is_in < 0)
            return -1;
        result &= is_in != is_negated;
    }
    return result;
}
