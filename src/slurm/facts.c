/* Root's hooks get these, so a job's user must not be able to forge them. Most come from columns of
 * squeue's that hold no text of the user's. scontrol prints a job's name and comment as they are,
 * so lines can be added to its answer. It is believed only for what every job has, and only if that
 * is there exactly once. */
#include "slurm/facts.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/hostlist.h"
#include "linux/cpus.h"
#include "slurm/job_table.h"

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

/* There is a line of Nodes=, CPU_IDs=, Mem= and GRES= for each set of nodes that have the same. */
static struct strings words_on_share(const struct strings *lines, const char *node)
{
    struct strings ours = {0};

    STRINGS_EACH (line, lines) {
        AUTO_STRINGS struct strings words = strings_split(line, " ");
        const char *nodes = words.count ? item_value(words.items[0], "Nodes") : NULL;

        for (size_t i = 0; nodes && i < words.count && hostlist_contains(nodes, node) > 0; i++)
            strings_add(&ours, text_copy(words.items[i]));
    }
    return ours;
}

void facts_parse_details(const struct strings *lines, const char *node, struct strings *facts)
{
    AUTO_STRINGS struct strings share = words_on_share(lines, node);
    AUTO_STRINGS struct strings bare = {0};
    cpu_set_t cpus = cpus_parse(only_value(&share, "CPU_IDs"));

    STRINGS_EACH (line, lines)
        strings_add(&bare, text_copy(line + strspn(line, " ")));
    items_add(facts, "SLURM_JOB_WORK_DIR", only_value(&bare, "WorkDir"));
    if (CPU_COUNT(&cpus))
        items_add_number(facts, "SLURM_JOB_CPUS", CPU_COUNT(&cpus));
    if (!text_equal(only_value(&share, "Mem"), "0"))
        items_add(facts, "SLURM_JOB_MEM", only_value(&share, "Mem"));
    if (only_value(&share, "GRES"))
        items_add(facts, "SLURM_JOB_GRES", only_value(&bare, "JOB_GRES"));
}

#define FIELDS "JobID JobArrayID HetJobID HetJobOffset NumNodes RestartCnt NodeList"

/* Returns the name that stands for this job alone, and not for its whole array. */
static char *ask_columns(const struct controller *controller, const char *job, bool has_sluid,
                         struct strings *facts)
{
    static const char *const names[] = {NULL,
                                        NULL,
                                        "SLURM_HET_JOB_ID",
                                        FACT_PART,
                                        "SLURM_JOB_NUM_NODES",
                                        "SLURM_JOB_RESTART_COUNT",
                                        FACT_NODES,
                                        "SLURM_JOB_SLUID"};
    AUTO_JOB_TABLE struct job_table table = {0};

    if (job_table_ask_for(controller, has_sluid ? FIELDS " Sluid" : FIELDS, job, &table) < 0)
        return NULL;

    char *const *row = job_table_find(&table, job);

    for (size_t i = 0; row && i < table.columns; i++) {
        if (!*row[i]) {
            error_set(0, "the controller does not list the job as running");
            return NULL;
        }
        if (names[i] && !text_equal(row[i], "N/A"))
            items_add(facts, names[i], row[i]);
    }
    return row ? text_copy(row[1]) : NULL;
}

int facts_ask(const struct controller *controller, const char *job, bool has_sluid,
              struct strings *facts)
{
    AUTO_FREE char *name = ask_columns(controller, job, has_sluid, facts);
    const char *argv[] = {"scontrol", "--all", "--details", "show", "job", name, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (!name || controller_ask(controller, argv, &lines) < 0)
        return -1;
    facts_parse_details(&lines, controller->node, facts);
    return 0;
}
