#include "slurm/held_client.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/tool.h"
#include "slurm/controller.h"
#include "slurm/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_AT_ONCE = 32,
    /* Unless they are named: each costs a job. */
    MOST_NODES = 128,
    COURIER_MIB = 100,
};

/* A site's TaskProlog may print something before the data, but no NUL. */
#define RELAY                                                                                      \
    "[ \"$" DATA_VARIABLE                                                                          \
    "\" ] || { echo jobcell: this node lacks the SPANK plugin >&2; exit 1; }; "                    \
    "printf '\\0'; cat <&$" DATA_VARIABLE " || exit; status=$(cat <&$" STATUS_VARIABLE "); "       \
    "[ \"$status\" = done ] || { echo \"jobcell: ${status:-the answer was cut short}\" >&2; exit " \
    "1; }"

/* The folder of the first real srun on the user's own path. The queue has one too. */
static char *find_bin_dir(const struct config *config)
{
    const char *path = getenv("PATH");
    AUTO_STRINGS struct strings folders = strings_split(path ? path : "/usr/bin", ":");

    if (config->scheduler_bin_dir)
        return text_copy(config->scheduler_bin_dir);
    STRINGS_EACH (folder, &folders) {
        AUTO_FREE char *srun = path_join(folder, "srun");
        AUTO_FREE char *real = *folder == '/' ? realpath(srun, NULL) : NULL;

        if (real && !text_after(path_name(real), "jobcell"))
            return text_copy(folder);
    }
    return NULL;
}

static const char *find_conf(void)
{
    return access(slurm_conf_path(), F_OK) == 0 ? slurm_conf_path() : NULL;
}

bool cluster_is_here(const struct config *config)
{
    AUTO_FREE char *bin_dir =
        find_conf() || getenv("SLURM_CONF_SERVER") ? find_bin_dir(config) : NULL;

    return bin_dir;
}

/* Adds the nodes of lists such as n[1-4]. A job that has not run has a word instead. */
static int expand(const struct controller *controller, const struct strings *lists,
                  struct strings *nodes)
{
    AUTO_STRINGS struct strings real = {0};
    AUTO_STRINGS struct strings names = {0};

    STRINGS_EACH (list, lists)
        if (!strpbrk(list, " (/") && !strings_contain(&real, list))
            strings_add(&real, text_copy(list));

    AUTO_FREE char *all = strings_join(&real, ",");

    if (real.count &&
        controller_ask(controller, (const char *[]){"scontrol", "show", "hostnames", all, NULL},
                       &names) < 0)
        return -1;
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        if (i == 0 || !text_equal(names.items[i], names.items[i - 1]))
            strings_add(nodes, text_copy(names.items[i]));
    return 0;
}

/* The controller forgets a job within minutes, and not every site keeps accounts. */
static int list_likely_nodes(const struct controller *controller, const char *job,
                             struct strings *lists)
{
    const char *recent[] = {"squeue",      "--noheader", "--all", "--states=all",
                            "--format=%N", "--jobs",     job,     NULL};
    const char *past[] = {"sacct",
                          "--noheader",
                          "--parsable2",
                          "--allocations",
                          "--duplicates",
                          "--format=nodelist",
                          job ? "--jobs" : "--starttime",
                          job ? job : "now-90days",
                          NULL};

    if (job && controller_ask(controller, recent, lists) == 0 && lists->count)
        return 0;
    strings_free(lists);
    if (controller_ask(controller, past, lists) == 0)
        return 0;
    return controller_ask(
        controller, (const char *[]){"sinfo", "--noheader", "--all", "--format=%N", NULL}, lists);
}

/* A job that takes a request to one node. */
struct courier {
    struct strings argv;
    struct strings environment;
    struct tool tool;
    struct tool_process process;
};

static void courier_free(struct courier *courier)
{
    strings_free(&courier->argv);
    strings_free(&courier->environment);
}

/* Any other of Slurm's variables could make it a step of the job that we are in, or label its
 * output. */
static struct strings environment_for(const char *request)
{
    static const char *const passed[] = {
        "SLURM_CONF",        "SLURM_CONF_SERVER", "SLURM_ACCOUNT", "SLURM_QOS",
        "SLURM_RESERVATION", "SLURM_TIMELIMIT",   "HOME",          "USER"};
    struct strings variables = {0};

    for (size_t i = 0; i < LENGTH(passed); i++)
        items_add(&variables, passed[i], getenv(passed[i]));
    items_add(&variables, "PATH", "/usr/bin:/bin");
    items_add(&variables, REQUEST_VARIABLE, request);
    strings_add(&variables, NULL);
    return variables;
}

static char *partitions_of(const struct controller *controller, const char *node)
{
    const char *argv[] = {"sinfo", "--noheader", "--Node", "--format=%R", "--nodes", node, NULL};
    AUTO_STRINGS struct strings names = {0};

    if (getenv("SLURM_PARTITION"))
        return text_copy(getenv("SLURM_PARTITION"));
    if (controller_ask(controller, argv, &names) < 0)
        return NULL;
    if (names.count)
        return strings_join(&names, ",");
    error_set(0, "node %s is in no partition that you can use", node);
    return NULL;
}

/* Without one, a site that schedules memory may give it all the node's. A node that Slurm has not
 * been told the size of has 1M. */
static char *memory_option(const struct controller *controller)
{
    const char *argv[] = {"sinfo",   "--noheader",     "--Node", "--format=%m",
                          "--nodes", controller->node, NULL};
    AUTO_STRINGS struct strings sizes = {0};

    if (controller_ask(controller, argv, &sizes) < 0)
        return NULL;
    return text_format("--mem=%ldM", sizes.count
                                         ? MIN(strtol(sizes.items[0], NULL, 10), COURIER_MIB)
                                         : COURIER_MIB);
}

/* `how` has the descriptors. A courier that is not patient gives up on a node that is busy. */
static int courier_start(struct courier *courier, const struct controller *controller,
                         const char *request, struct tool how)
{
    AUTO_FREE char *partitions = partitions_of(controller, controller->node);
    AUTO_FREE char *memory = partitions ? memory_option(controller) : NULL;
    AUTO_FREE char *srun = memory ? controller_program(controller, "srun") : NULL;
    const char *const words[] = {srun,           "--job-name=jobcell-held",
                                 "--nodelist",   controller->node,
                                 "--partition",  partitions,
                                 "--nodes=1",    "--ntasks=1",
                                 memory,         "--mpi=none",
                                 "--input=none", "--chdir=/"};

    if (!srun)
        return -1;
    for (size_t i = 0; i < LENGTH(words); i++)
        strings_add(&courier->argv, text_copy(words[i]));
    if (how.patience != NEVER)
        strings_add(&courier->argv, text_copy("--immediate=30"));
    /* A short job finds a gap sooner. */
    if (!text_after(request, "fetch"))
        strings_add(&courier->argv, text_copy("--time=5"));
    strings_add(&courier->argv, text_copy("/bin/bash"));
    strings_add(&courier->argv, text_copy("-c"));
    strings_add(&courier->argv, text_copy(RELAY));
    strings_add(&courier->argv, NULL);
    courier->environment = environment_for(request);
    courier->tool = how;
    courier->tool.argv = (const void *)courier->argv.items;
    courier->tool.environment = (const void *)courier->environment.items;
    return tool_start(&courier->tool, &courier->process);
}

static int collect_list(struct courier *courier, struct strings *items)
{
    AUTO_CLOSE int answer = courier->tool.output_fd;
    size_t length = 0;

    if (tool_finish(&courier->tool, &courier->process) < 0 || lseek(answer, 0, SEEK_SET) < 0)
        return -1;

    AUTO_FREE char *bytes = file_read_fd(answer, "its answer", 64 * MIB, &length);
    const char *first = bytes && strlen(bytes) < length ? bytes + strlen(bytes) + 1 : NULL;
    AUTO_STRINGS struct strings held =
        items_unpack(first, first ? length - (size_t)(first - bytes) : 0);

    STRINGS_EACH (item, &held)
        strings_add(items, text_copy(item));
    return bytes ? 0 : -1;
}

/* Returns how many did not answer. */
static int list_on(struct controller controller, char *const *nodes, size_t count,
                   struct strings *items)
{
    struct courier couriers[MOST_AT_ONCE] = {0};
    int silent = 0;

    for (size_t i = 0; i < count; i++) {
        int answer = memfd_create("answer", MFD_CLOEXEC);

        controller.node = nodes[i];
        if (courier_start(&couriers[i], &controller, "list",
                          (struct tool){.patience = 3 * MINUTE, .output_fd = answer}) < 0) {
            log_line("cannot look at node %s: %s", nodes[i], error_text());
            close_fd(&answer);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!couriers[i].process.child.pid) {
            silent++;
        } else if (collect_list(&couriers[i], items) < 0) {
            log_line("cannot look at node %s: %s", nodes[i], error_text());
            silent++;
        }
        courier_free(&couriers[i]);
    }
    return silent;
}

int cluster_list_held(const struct config *config, const char *nodes, const char *job,
                      struct strings *items)
{
    AUTO_FREE char *bin_dir = find_bin_dir(config);
    const struct controller controller = {find_conf(), bin_dir};
    AUTO_STRINGS struct strings lists = strings_split(nodes ? nodes : "", "");
    AUTO_STRINGS struct strings names = {0};
    int silent = 0;

    if ((!nodes && list_likely_nodes(&controller, job, &lists) < 0) ||
        expand(&controller, &lists, &names) < 0)
        return fail_in("cannot ask Slurm for its nodes");
    if (!nodes && names.count > MOST_NODES)
        return fail("%zu nodes may have something of yours, and each takes a job to look at; name "
                    "some with `jobcell held --nodes`, or give NODE:ID",
                    names.count);
    for (size_t first = 0; first < names.count; first += MOST_AT_ONCE)
        silent +=
            list_on(controller, names.items + first, MIN(names.count - first, MOST_AT_ONCE), items);
    return silent;
}

/* It waits its turn for as long as that takes, and srun says so. */
static int send_patiently(const struct config *config, const char *node, const char *request,
                          int *output)
{
    AUTO_FREE char *bin_dir = find_bin_dir(config);
    __attribute__((cleanup(courier_free))) struct courier courier = {0};
    AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const struct tool how = {
        .patience = NEVER, .output_fd = output ? *output : 0, .error_fd = MAX(errors, 0)};
    int result =
        courier_start(&courier, &(struct controller){find_conf(), bin_dir, node}, request, how);

    if (output)
        close_fd(output);
    return result < 0 ? -1 : tool_finish(&courier.tool, &courier.process);
}

int cluster_fetch_held(const struct config *config, const char *node, const char *name,
                       const char *folder)
{
    AUTO_FREE char *request = text_format("fetch %s", name);
    struct tool_process unpacking;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");

    AUTO_CLOSE int archive = ends[1];
    const struct tool tar = {
        .argv =
            (const char *const[]){
                "bash", "-c",
                "read -rd '' && exec tar --extract --no-overwrite-dir --no-same-owner --file=-",
                NULL},
        .patience = NEVER,
        .folder = folder,
        .input_fd = ends[0],
    };
    int started = tool_start(&tar, &unpacking);

    close(ends[0]);
    if (started < 0)
        return -1;

    int sent = send_patiently(config, node, request, &archive);
    struct error cause = *error_current();

    /* If both have failed, a full disk here says more than a broken pipe there. */
    if (tool_finish(&tar, &unpacking) < 0 && (sent == 0 || !folder_is_empty(folder)))
        return -1;
    *error_current() = cause;
    return sent;
}

int cluster_destroy_held(const struct config *config, const char *node, const char *name)
{
    AUTO_FREE char *request = text_format("destroy %s", name);

    return send_patiently(config, node, request, NULL);
}
