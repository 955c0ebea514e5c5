#include "queue/compat/shape.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/compat/flags.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define MOST_COUNT 100000
#define MOST_MEMORY 1e18

/* The counts as they were given, or NOT_GIVEN. */
struct counts {
    int64_t tasks_per_node, tasks_per_socket, tasks_per_core, tasks_per_gpu;
    int64_t sockets, cores, threads;
    int64_t least_cpus, cpus_per_gpu;
    int64_t gres, gpus_per_node, gpus_per_socket;
};

static int parse_number(const char *text, int64_t *count)
{
    return count_parse(text, count) < 0 || *count > MOST_COUNT
               ? fail("'%.40s' is not a number up to %d", text, MOST_COUNT)
               : 0;
}

int shape_parse_count(const char *text, int64_t *count)
{
    if (parse_number(text, count) < 0)
        return -1;
    return *count ? 0 : fail("it must be at least 1");
}

/* A list of "2", "a100:2" or "a100". */
static int parse_gpus(const char *text, int64_t *total)
{
    AUTO_STRINGS struct strings kinds = strings_split(text, ",");

    *total = 0;
    STRINGS_EACH (kind, &kinds) {
        const char *colon = strrchr(kind, ':');
        bool has_count = colon || !kind[strspn(kind, "-0123456789")];
        int64_t count = 1;

        if (has_count && parse_number(colon ? colon + 1 : kind, &count) < 0)
            return -1;
        *total = MIN(*total + count, MOST_COUNT);
    }
    return kinds.count ? 0 : fail("it needs a number");
}

static int parse_gres(const char *text, int64_t *total)
{
    AUTO_STRINGS struct strings resources = strings_split(text, ",");

    *total = 0;
    STRINGS_EACH (resource, &resources) {
        bool has_prefix = text_after(resource, "gres:") || text_after(resource, "gres/");
        const char *name = resource + (has_prefix ? strlen("gres:") : 0);
        int64_t count = 1;

        if (strcasecmp(name, "none") == 0)
            continue;
        if (!text_equal(name, "gpu") && !text_after(name, "gpu:"))
            return fail("cannot honour '%.40s': there is only gpu; disk space is --tmp", name);
        if (text_after(name, "gpu:") && parse_gpus(text_after(name, "gpu:"), &count) < 0)
            return -1;
        *total = MIN(*total + count, MOST_COUNT);
    }
    return 0;
}

static void add_type(const char *kind, struct strings *types)
{
    const char *colon = strrchr(kind, ':');
    AUTO_FREE char *type = text_copy_part(kind, colon ? (size_t)(colon - kind) : strlen(kind));

    if ((colon || kind[strspn(kind, "0123456789")]) && *type && !strings_contain(types, type))
        strings_add(types, TAKE(type));
}

char *shape_gpu_types(const struct strings *flags)
{
    static const char *const options[] = {"gres", "gpus", "gpus-per-node", "gpus-per-socket",
                                          "gpus-per-task"};
    AUTO_STRINGS struct strings types = {0};

    for (size_t i = 0; i < LENGTH(options); i++) {
        AUTO_STRINGS struct strings kinds = strings_split(items_text(flags, options[i], ""), ",");
        bool is_gres = text_equal(options[i], "gres");

        STRINGS_EACH (kind, &kinds) {
            if (!is_gres)
                add_type(kind, &types);
            else if (strstr(kind, "gpu:"))
                add_type(strstr(kind, "gpu:") + strlen("gpu:"), &types);
        }
    }
    return types.count ? strings_join(&types, ",") : NULL;
}

static int read_numbers(const struct strings *flags, struct counts *counts, struct shape *shape)
{
    const struct {
        const char *name;
        int (*parse)(const char *text, int64_t *value);
        int64_t *value;
    } numbers[] = {
        {"ntasks", shape_parse_count, &shape->tasks},
        {"ntasks-per-node", shape_parse_count, &counts->tasks_per_node},
        {"ntasks-per-socket", shape_parse_count, &counts->tasks_per_socket},
        {"ntasks-per-core", shape_parse_count, &counts->tasks_per_core},
        {"ntasks-per-gpu", shape_parse_count, &counts->tasks_per_gpu},
        {"sockets-per-node", shape_parse_count, &counts->sockets},
        {"cores-per-socket", shape_parse_count, &counts->cores},
        {"threads-per-core", shape_parse_count, &counts->threads},
        {"cpus-per-task", shape_parse_count, &shape->cpus_per_task},
        {"cpus-per-gpu", shape_parse_count, &counts->cpus_per_gpu},
        {"mincpus", parse_number, &counts->least_cpus},
        {"gres", parse_gres, &counts->gres},
        {"gpus", parse_gpus, &shape->gpus},
        {"gpus-per-node", parse_gpus, &counts->gpus_per_node},
        {"gpus-per-socket", parse_gpus, &counts->gpus_per_socket},
        {"gpus-per-task", parse_gpus, &shape->gpus_per_task},
        {"mem", slurm_size_parse, &shape->memory},
        {"mem-per-cpu", slurm_size_parse, &shape->memory_per_cpu},
        {"mem-per-gpu", slurm_size_parse, &shape->memory_per_gpu},
        {"time", slurm_time_parse, &shape->time},
    };

    for (size_t i = 0; i < LENGTH(numbers); i++) {
        *numbers[i].value = NOT_GIVEN;
        if (flags_read(flags, numbers[i].name, numbers[i].parse, numbers[i].value) < 0)
            return -1;
    }
    return 0;
}

static int64_t or_one(int64_t count)
{
    return count == NOT_GIVEN ? 1 : count;
}

/* LEAST[-MOST], or a list of sizes. Slurm too gives a single task one node, whatever is asked. */
static int check_nodes(const struct strings *flags, const struct shape *shape)
{
    const char *nodes = items_text(flags, "nodes", "1");
    AUTO_FREE char *first = text_copy_part(nodes, strcspn(nodes, "-,"));
    int64_t least = 0;

    if (shape_parse_count(first, &least) < 0 || nodes[strspn(nodes, "0123456789-,:")])
        return fail("--nodes: '%.20s' is not a number of nodes", nodes);
    if (least > 1 && shape->tasks != 1)
        return fail("cannot honour --nodes=%.20s: the queue has one machine", nodes);
    if (!text_equal(items_text(flags, "relative", "0"), "0"))
        return fail("cannot honour --relative: the queue has one machine");
    return 0;
}

/* Those that do not depend on the number of tasks. */
static void count_gpus(const struct counts *counts, struct shape *shape)
{
    if (shape->gpus == NOT_GIVEN)
        shape->gpus = counts->gpus_per_node == NOT_GIVEN ? counts->gres : counts->gpus_per_node;
    if (counts->gpus_per_socket != NOT_GIVEN)
        shape->gpus = MAX(shape->gpus, counts->gpus_per_socket * or_one(counts->sockets));
}

static int64_t implied_tasks(const struct strings *flags, const struct counts *counts,
                             const struct shape *shape)
{
    bool has_layout = counts->sockets > 0 || counts->cores > 0 || counts->threads > 0;

    if (counts->tasks_per_node != NOT_GIVEN)
        return counts->tasks_per_node;
    if (counts->tasks_per_gpu != NOT_GIVEN && shape->gpus > 0)
        return counts->tasks_per_gpu * shape->gpus;
    if (shape->gpus_per_task > 0 && shape->gpus >= shape->gpus_per_task)
        return shape->gpus / shape->gpus_per_task;
    if (has_layout && (flags_has(flags, "nodes") || flags_has(flags, "extra-node-info")))
        return or_one(counts->sockets) * or_one(counts->cores) * or_one(counts->threads);
    return NOT_GIVEN;
}

static int count_tasks(const struct strings *flags, const struct counts *counts,
                       struct shape *shape)
{
    if (shape->tasks == NOT_GIVEN)
        shape->tasks = implied_tasks(flags, counts, shape);
    if (shape->tasks > MOST_COUNT || shape->gpus > MOST_COUNT)
        return fail("a job may have %d tasks and as many GPUs", MOST_COUNT);
    if (counts->tasks_per_node != NOT_GIVEN && shape->tasks > counts->tasks_per_node)
        return fail("cannot honour --ntasks above --ntasks-per-node: the queue has one machine");
    if (counts->tasks_per_gpu != NOT_GIVEN && shape->gpus_per_task != NOT_GIVEN)
        return fail("--gpus-per-task and --ntasks-per-gpu are mutually exclusive");
    if (counts->tasks_per_gpu != NOT_GIVEN && shape->tasks == NOT_GIVEN)
        return fail("--ntasks-per-gpu needs a number of GPUs or of tasks");
    if (counts->tasks_per_gpu != NOT_GIVEN)
        shape->gpus = MAX(shape->gpus, howmany(shape->tasks, counts->tasks_per_gpu));
    if (shape->gpus_per_task != NOT_GIVEN)
        shape->gpus = MAX(shape->gpus, or_one(shape->tasks) * shape->gpus_per_task);
    return 0;
}

/* How many threads of each core are to be used. */
static int64_t threads_used(const struct strings *flags, const struct counts *counts,
                            const struct layout *layout)
{
    AUTO_STRINGS struct strings hints = strings_split(items_text(flags, "hint", ""), ",");
    int64_t threads = layout->threads_per_core;

    STRINGS_EACH (hint, &hints) {
        if (text_has_word("nomultithread compute_bound memory_bound", " ", hint))
            threads = 1;
        else if (!text_equal(hint, "multithread"))
            return fail("--hint is compute_bound, memory_bound, multithread or nomultithread");
    }
    return counts->threads == NOT_GIVEN ? threads : MIN(counts->threads, layout->threads_per_core);
}

static int count_cpus(const struct strings *flags, const struct counts *counts,
                      const struct layout *layout, struct shape *shape)
{
    int64_t tasks = flags_has(flags, "overcommit") ? 1 : or_one(shape->tasks);
    int64_t used = MAX(tasks * or_one(shape->cpus_per_task), counts->least_cpus);
    int64_t threads = threads_used(flags, counts, layout);

    if (threads < 0)
        return -1;
    if (counts->threads != NOT_GIVEN && counts->tasks_per_core > counts->threads)
        return fail("--ntasks-per-core cannot be above --threads-per-core");
    if (counts->cpus_per_gpu != NOT_GIVEN)
        used = MAX(used, shape->gpus * counts->cpus_per_gpu);
    shape->threads_per_cpu = layout->threads_per_core / threads;
    shape->cpus = used * shape->threads_per_cpu;
    if (counts->tasks_per_core != NOT_GIVEN && counts->tasks_per_core < layout->threads_per_core)
        shape->cpus =
            MAX(shape->cpus, howmany(tasks, counts->tasks_per_core) * layout->threads_per_core);
    return shape->cpus > MOST_COUNT ? fail("a job may have %d CPUs", MOST_COUNT) : 0;
}

/* Threads that stay idle bring no memory. */
static void count_memory(struct shape *shape)
{
    int64_t cpus = shape->cpus / shape->threads_per_cpu;

    if (shape->memory_per_cpu != NOT_GIVEN)
        shape->memory = (int64_t)MIN((double)cpus * (double)shape->memory_per_cpu, MOST_MEMORY);
    if (shape->memory_per_gpu != NOT_GIVEN && shape->gpus > 0)
        shape->memory =
            (int64_t)MIN((double)shape->gpus * (double)shape->memory_per_gpu, MOST_MEMORY);
}

static int read_exclusive(const struct strings *flags, struct shape *shape)
{
    const char *whom = items_text(flags, "exclusive", "oversubscribe");

    shape->whole_node = !*whom || text_has_word("exclusive topo", " ", whom);
    if (!shape->whole_node && !text_has_word("user mcs oversubscribe", " ", whom))
        return fail_with(BAD_USAGE, "--exclusive takes no value, or user, mcs or topo");
    return 0;
}

int shape_read(const struct strings *flags, const struct layout *layout, struct shape *shape)
{
    struct counts counts;

    if (read_numbers(flags, &counts, shape) < 0 || check_nodes(flags, shape) < 0 ||
        read_exclusive(flags, shape) < 0)
        return -1;
    count_gpus(&counts, shape);
    if (count_tasks(flags, &counts, shape) < 0 || count_cpus(flags, &counts, layout, shape) < 0)
        return -1;
    count_memory(shape);
    return 0;
}
