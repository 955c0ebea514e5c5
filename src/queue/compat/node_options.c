#include "queue/compat/node_options.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "config/hostlist.h"
#include "job/variables.h"
#include "queue/client/warning.h"
#include "queue/compat/flags.h"
#include "queue/compat/node_file.h"
#include "queue/model/features.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define RUNS_HERE_ANYWAY "the job runs here all the same"

/* A list with a slash in it is the name of a file. */
static int read_nodes(const struct strings *flags, const char *name, char **list)
{
    const char *value = items_text(flags, name, "");
    bool is_file = text_equal(name, "nodefile") || strchr(value, '/');

    if (!*value)
        return 0;
    text_replace(list, is_file ? node_file_read(value) : text_copy(value));
    return *list ? 0 : fail_in("--%s", name);
}

/* The batch script's node is the job's only one. */
static char *constraint_of(const struct strings *flags)
{
    const char *of_job = items_text(flags, "constraint", "");
    const char *of_script = items_text(flags, "batch", "");

    if (*of_job && *of_script)
        return text_format("(%s)&(%s)", of_job, of_script);
    return *of_job || *of_script ? text_format("%s%s", of_job, of_script) : NULL;
}

static int warn_of_constraint(const char *constraint, const struct config *config)
{
    if (constraint && features_satisfy("", constraint) < 0)
        return fail_in("Invalid feature specification '%.80s'", constraint);
    if (constraint && !config->features)
        print_warning("--constraint=%.80s: this machine lists no Features; " RUNS_HERE_ANYWAY,
                      constraint);
    return 0;
}

/* `is_wanted` is whether the option asks for the nodes that it lists, or for the others. */
static int warn_of_nodes(const struct strings *flags, const char *name, bool is_wanted,
                         const char *node)
{
    AUTO_FREE char *list = NULL;

    if (read_nodes(flags, name, &list) < 0)
        return -1;

    int is_listed = list ? hostlist_contains(list, node) : is_wanted;

    if (is_listed < 0)
        return fail_in("--%s", name);
    if (is_listed != is_wanted)
        print_warning("--%s=%.80s: this machine is %s; " RUNS_HERE_ANYWAY, name, list, node);
    return 0;
}

static int warn_by_config(const struct strings *flags, const char *constraint)
{
    __attribute__((cleanup(config_free))) struct config config = {0};

    if (!constraint && !flags_has(flags, "nodelist") && !flags_has(flags, "nodefile") &&
        !flags_has(flags, "exclude"))
        return 0;
    if ((config_load(&config, NULL) < 0 && !config.is_broken) ||
        warn_of_nodes(flags, "nodelist", true, config.node) < 0 ||
        warn_of_nodes(flags, "nodefile", true, config.node) < 0 ||
        warn_of_nodes(flags, "exclude", false, config.node) < 0)
        return -1;
    return warn_of_constraint(constraint, &config);
}

static void warn_of_names(const struct strings *flags)
{
    const char *reservation = items_text(flags, "reservation", "");
    const char *clusters = items_text(flags, "clusters", "all");

    if (*reservation)
        print_warning("--reservation=%.80s: this machine has none; " RUNS_HERE_ANYWAY, reservation);
    if (!text_equal(clusters, "all") && !text_has_word(clusters, ",", CLUSTER_NAME))
        print_warning("--clusters=%.80s: this one is " CLUSTER_NAME "; " RUNS_HERE_ANYWAY,
                      clusters);
}

/* shape_read has checked the numbers. */
static void warn_of_layout(const struct strings *flags, const struct shape *shape,
                           const struct layout *layout)
{
    int64_t tasks = MAX(shape->tasks, 1);
    const struct {
        const char *option;
        int64_t needed;
        int64_t present;
        const char *what;
    } needs[] = {
        {"sockets-per-node", items_number(flags, "sockets-per-node", 0), layout->sockets,
         "sockets"},
        {"ntasks-per-socket", howmany(tasks, items_number(flags, "ntasks-per-socket", tasks)),
         layout->sockets, "sockets"},
        {"cores-per-socket", items_number(flags, "cores-per-socket", 0), layout->cores_per_socket,
         "cores per socket"},
        {"threads-per-core", items_number(flags, "threads-per-core", 0), layout->threads_per_core,
         "threads per core"},
    };

    for (size_t i = 0; i < LENGTH(needs); i++)
        if (needs[i].needed > needs[i].present)
            print_warning("--%s needs %" PRId64 " %s, and this machine has %" PRId64
                          "; " RUNS_HERE_ANYWAY,
                          needs[i].option, needs[i].needed, needs[i].what, needs[i].present);
}

/* Linux prefers local memory by itself, and with one NUMA node there is no other. */
static int check_memory_binding(const struct strings *flags, const struct layout *layout)
{
    const char *binding = items_text(flags, "mem-bind", "");

    if (layout->numa_nodes > 1 && (strchr(binding, ':') || strstr(binding, "rank")))
        return fail("cannot honour --mem-bind=%.40s; run the program under numactl", binding);
    return 0;
}

static int check_gres_flags(const struct strings *flags)
{
    AUTO_STRINGS struct strings given = flags_list(flags, "gres-flags");

    STRINGS_EACH (flag, &given)
        if (!text_has_word("enforce-binding disable-binding allow-task-sharing "
                           "one-task-per-sharing multiple-tasks-per-sharing",
                           " ", flag))
            return fail_with(BAD_USAGE, "--gres-flags: there is no flag '%.40s'", flag);
    return 0;
}

int node_options_describe(const struct strings *flags, const struct shape *shape, struct spec *spec)
{
    struct layout layout = layout_of_machine();

    spec->constraint = constraint_of(flags);
    if (check_gres_flags(flags) < 0 || check_memory_binding(flags, &layout) < 0 ||
        warn_by_config(flags, spec->constraint) < 0)
        return -1;
    warn_of_names(flags);
    warn_of_layout(flags, shape, &layout);
    return 0;
}
