#include "slurm/stepd.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/threads.h"
#include "slurm/slurmd.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LISTENING "00010000"
#define BATCH_STEP 0xfffffffbUL
#define EXTERN_STEP 0xfffffffcUL

/* A step's socket is SPOOL/NODE_JOB.STEP. */
static bool parse_socket_name(const char *path, const char *node, struct stepd *stepd)
{
    const char *rest = text_after(path_name(path), node);
    char *end = NULL;

    if (!rest || *rest != '_')
        return false;

    uint32_t job = (uint32_t)strtoul(rest + 1, &end, 10);

    if (!job || *end != '.')
        return false;

    unsigned long step = strtoul(end + 1, NULL, 10);
    const char *step_name = end + 1;

    if (step == BATCH_STEP || step == EXTERN_STEP) {
        stepd->kind = step == BATCH_STEP ? STEP_BATCH : STEP_EXTERN;
        step_name = step == BATCH_STEP ? "batch" : "extern";
    }
    snprintf(stepd->job, sizeof stepd->job, "%" PRIu32, job);
    snprintf(stepd->name, sizeof stepd->name, "%" PRIu32 ".%.16s", job, step_name);
    return true;
}

/* Pairs of how a descriptor of the socket shows, and its path: of all, or of one job's steps. */
static int list_listeners(const char *node, const char *job, struct strings *listeners)
{
    AUTO_FREE char *table = file_read("/proc/net/unix");
    AUTO_FREE char *part = job ? text_format("/%s_%s.", node, job) : text_copy("");
    char *rest = table;

    if (!table)
        return -1;
    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        AUTO_STRINGS struct strings words = strings_split(strstr(line, part) ? line : "", " ");

        if (words.count >= 8 && text_equal(words.items[3], LISTENING)) {
            strings_add(listeners, text_format("socket:[%s]", words.items[6]));
            strings_add(listeners, text_copy(words.items[words.count - 1]));
        }
    }
    return 0;
}

static bool identify_by_socket(const struct strings *files, const char *node,
                               const struct strings *listeners, struct stepd *stepd)
{
    for (size_t i = 0; i < listeners->count; i += 2)
        if (strings_contain(files, listeners->items[i]) &&
            parse_socket_name(listeners->items[i + 1], node, stepd))
            return true;
    return false;
}

static bool listens_for_other_node(const struct strings *files, const struct strings *listeners)
{
    for (size_t i = 0; i < listeners->count; i += 2)
        if (strings_contain(files, listeners->items[i]) &&
            fnmatch("*_[0-9]*.[0-9]*", path_name(listeners->items[i + 1]), 0) == 0)
            return true;
    return false;
}

/* On a machine that is several nodes, only the name of its log still says whose it is. */
static bool may_be_of_node(const struct strings *files, const char *node)
{
    __attribute__((cleanup(slurmds_free))) struct slurmds running = {0};
    size_t others = 0;

    STRINGS_EACH (file, files)
        if (text_has_word(file, "/.", node))
            return true;
    slurmds_find(&running);
    STRINGS_EACH (name, &running.names)
        others += !text_equal(name, node);
    return others == 0;
}

/* Its title is "slurmstepd: [4711.batch]". One in another network namespace is another cluster's.
 */
static bool identify_by_title(pid_t pid, const struct strings *files, const char *node,
                              struct stepd *stepd)
{
    AUTO_FREE char *title = file_read_in(process_folder(pid).text, "cmdline");
    const char *name = title ? text_after(title, "slurmstepd: [") : NULL;
    size_t digits = name ? strspn(name, "0123456789") : 0;

    if (!digits || name[digits] != '.' ||
        process_namespace(pid, "net") != process_namespace(getpid(), "net") ||
        !may_be_of_node(files, node))
        return false;
    snprintf(stepd->job, sizeof stepd->job, "%.*s", (int)digits, name);
    snprintf(stepd->name, sizeof stepd->name, "%.*s", (int)strcspn(name, " ]"), name);
    if (text_after(name + digits, ".batch"))
        stepd->kind = STEP_BATCH;
    else if (text_after(name + digits, ".extern"))
        stepd->kind = STEP_EXTERN;
    return true;
}

bool stepd_extern_listens(const char *node, const char *job)
{
    AUTO_STRINGS struct strings listeners = {0};

    list_listeners(node, job, &listeners);
    for (size_t i = 1; i < listeners.count; i += 2) {
        struct stepd stepd = {0};

        if (parse_socket_name(listeners.items[i], node, &stepd) && stepd.kind == STEP_EXTERN)
            return true;
    }
    return false;
}

static int compare_pids(const void *pid, const void *stepd)
{
    return (int)(*(const pid_t *)pid - ((const struct stepd *)stepd)->process.pid);
}

/* The list is in the order of the PIDs. */
static void give_to_parent(const struct stepds *stepds, pid_t pid,
                           const struct process_status *status)
{
    struct stepd *parent = stepds->count ? bsearch(&status->parent, stepds->items, stepds->count,
                                                   sizeof *parent, compare_pids)
                                         : NULL;

    if (!parent)
        return;
    pids_add(&parent->children, pid);
    parent->has_tasks |= !status->exited;
}

/* One read, where its sockets take dozens. A new one has no title yet. Only for root's processes:
 * the title is in the process's memory, where a user could make the read wait for ever. */
static bool is_titled_for_other_job(pid_t pid, const char *job)
{
    AUTO_FREE char *title = file_read_in(process_folder(pid).text, "cmdline");
    const char *name = title ? text_after(title, "slurmstepd: [") : NULL;
    size_t digits = name ? strspn(name, "0123456789") : 0;

    return digits && name[digits] == '.' && number_read(name, NULL) != number_read(job, NULL);
}

/* `job` is NULL for all. */
static int find(const char *node, const char *job, bool only_listening, struct stepds *stepds)
{
    AUTO_STRINGS struct strings listeners = {0};
    AUTO_PIDS struct pids all = {0};
    AUTO_FREE struct process_status *statuses = NULL;

    if (list_listeners(node, job, &listeners) < 0)
        return -1;
    if (only_listening && !listeners.count)
        return 0;
    if (process_list_all(&all) < 0)
        return -1;
    statuses = memory_zeroed((all.count + 1) * sizeof *statuses);
    for (size_t i = 0; i < all.count; i++) {
        pid_t pid = all.items[i];
        struct stepd stepd = {0};

        if (process_status(pid, &statuses[i]) < 0 || statuses[i].exited)
            continue;

        const struct process_status status = statuses[i];

        /* A task has its parent's name and socket until it becomes the user's program. */
        if (!text_equal(status.command, "slurmstepd") || !process_is_roots(pid, "slurmstepd") ||
            (job && is_titled_for_other_job(pid, job)) ||
            process_is_roots(status.parent, "slurmstepd"))
            continue;

        AUTO_STRINGS struct strings files = process_open_files(pid);

        stepd.listens = identify_by_socket(&files, node, &listeners, &stepd);
        if (!stepd.listens && (only_listening || listens_for_other_node(&files, &listeners) ||
                               !identify_by_title(pid, &files, node, &stepd)))
            continue;
        stepd.process = (struct process_ref){pid, status.start};
        stepds->items = memory_grow(stepds->items, stepds->count, sizeof stepd);
        stepds->items[stepds->count++] = stepd;
    }
    for (size_t i = 0; i < all.count; i++)
        give_to_parent(stepds, all.items[i], &statuses[i]);
    return 0;
}

int stepds_find(const char *node, struct stepds *stepds)
{
    return find(node, NULL, true, stepds);
}

int stepds_find_of_job(const char *node, const char *job, struct stepds *stepds)
{
    return find(node, job, true, stepds);
}

int stepds_find_all(const char *node, struct stepds *stepds)
{
    return find(node, NULL, false, stepds);
}

bool stepds_have_job(const struct stepds *stepds, const char *job, pid_t except)
{
    for (size_t i = 0; i < stepds->count; i++)
        if (text_equal(stepds->items[i].job, job) && stepds->items[i].process.pid != except)
            return true;
    return false;
}

void stepds_free(struct stepds *stepds)
{
    for (size_t i = 0; i < stepds->count; i++)
        pids_free(&stepds->items[i].children);
    free_pointer(&stepds->items);
    stepds->count = 0;
}
