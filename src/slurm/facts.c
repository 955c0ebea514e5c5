/* scontrol prints a job's name and comment as they are, so its user can add lines to the answer,
 * but not take any away. A fact therefore counts only if it is there exactly once, and none of
 * these decides what a job may do. */
#include "slurm/facts.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/hostlist.h"
#include "linux/cpus.h"

#include <string.h>

static const char *only_value(const struct strings *items, const char *key)
{
    const char *found = NULL;

    STRINGS_EACH (item, items) {
        if (item_value(item, key) && found)
            return NULL;
        found = found ? found : item_value(item, key);
    }
    return found && *found && !text_equal(found, "(null)") ? found : NULL;
}

/* There is a line of Nodes=, CPU_IDs= and Mem= for each set of nodes that have the same. */
static void add_share(const struct strings *lines, const char *node, struct strings *facts)
{
    AUTO_STRINGS struct strings ours = {0};

    STRINGS_EACH (line, lines) {
        AUTO_STRINGS struct strings words = strings_split(line, " ");
        const char *nodes = words.count ? item_value(words.items[0], "Nodes") : NULL;

        for (size_t i = 0; nodes && i < words.count && hostlist_contains(nodes, node) > 0; i++)
            strings_add(&ours, text_copy(words.items[i]));
    }

    cpu_set_t cpus = cpus_parse(only_value(&ours, "CPU_IDs"));

    if (CPU_COUNT(&cpus))
        items_add_number(facts, "SLURM_JOB_CPUS", CPU_COUNT(&cpus));
    if (!text_equal(only_value(&ours, "Mem"), "0"))
        items_add(facts, "SLURM_JOB_MEM", only_value(&ours, "Mem"));
}

/* The id of an array or a heterogeneous job lists all its members. */
static struct strings lines_of_job(const struct strings *lines, const char *job)
{
    AUTO_FREE char *heading = text_format("JobId=%s ", job);
    struct strings own = {0};
    bool is_own = false;
    bool has_work_dir = false;

    STRINGS_EACH (line, lines) {
        /* A heading in a job's name must not hide the real lines, which end with WorkDir. */
        if (text_after(line, "JobId=") && (!is_own || has_work_dir))
            is_own = text_after(line, heading);
        has_work_dir |= is_own && text_after(line, "   WorkDir=");
        if (is_own)
            strings_add(&own, text_copy(line + strspn(line, " ")));
    }
    return own;
}

void facts_parse(const struct strings *lines, const char *job, const char *node,
                 struct strings *facts)
{
    static const char *const plain[][2] = {
        {"HetJobId", "SLURM_HET_JOB_ID"},
        {"HetJobOffset", FACT_PART},
        {"SLUID", "SLURM_JOB_SLUID"},
        {"NumNodes", "SLURM_JOB_NUM_NODES"},
        {"JOB_GRES", "SLURM_JOB_GRES"},
        {"NodeList", FACT_NODES},
        {"Restarts", "SLURM_JOB_RESTART_COUNT"},
    };
    AUTO_STRINGS struct strings own = lines_of_job(lines, job);
    AUTO_FREE char *text = strings_join(&own, " ");
    AUTO_STRINGS struct strings words = strings_split(text, " ");

    for (size_t i = 0; i < LENGTH(plain); i++)
        items_add(facts, plain[i][1], only_value(&words, plain[i][0]));
    items_add(facts, "SLURM_JOB_WORK_DIR", only_value(&own, "WorkDir"));
    add_share(&own, node, facts);
}

int facts_ask(const struct controller *controller, const char *job, struct strings *facts)
{
    const char *argv[] = {"scontrol", "--all", "--details", "show", "job", job, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
        return -1;
    facts_parse(&lines, job, controller->node, facts);
    return 0;
}
