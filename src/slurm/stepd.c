#include "slurm/stepd.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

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

/* Pairs of how a descriptor of the socket shows, and its path. */
static int list_listeners(struct strings *listeners)
{
    AUTO_FREE char *table = file_read("/proc/net/unix");
    char *rest = table;

    if (!table)
        return -1;
    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        AUTO_STRINGS struct strings words = strings_split(line, " ");

        if (words.count >= 8 && text_equal(words.items[3], LISTENING)) {
            strings_add(listeners, text_format("socket:[%s]", words.items[6]));
            strings_add(listeners, text_copy(words.items[words.count - 1]));
        }
    }
    return 0;
}

static bool identify(pid_t pid, const char *node, const struct strings *listeners,
                     struct stepd *stepd)
{
    AUTO_FREE char *folder = path_join(process_folder(pid).text, "fd");
    AUTO_STRINGS struct strings fds = {0};

    folder_list(folder, false, &fds);
    STRINGS_EACH (fd, &fds) {
        AUTO_FREE char *link = path_join(folder, fd);
        char target[40] = "";

        if (readlink(link, target, sizeof target - 1) < 0)
            continue;
        for (size_t i = 0; i < listeners->count; i += 2)
            if (text_equal(listeners->items[i], target) &&
                parse_socket_name(listeners->items[i + 1], node, stepd))
                return true;
    }
    return false;
}

bool stepd_extern_listens(const char *node, const char *job)
{
    AUTO_STRINGS struct strings listeners = {0};

    list_listeners(&listeners);
    for (size_t i = 1; i < listeners.count; i += 2) {
        struct stepd stepd = {0};

        if (parse_socket_name(listeners.items[i], node, &stepd) && stepd.kind == STEP_EXTERN &&
            text_equal(stepd.job, job))
            return true;
    }
    return false;
}

int stepds_find(const char *node, struct stepds *stepds)
{
    AUTO_STRINGS struct strings listeners = {0};
    AUTO_PIDS struct pids all = {0};
    AUTO_PIDS struct pids parents = {0};

    if (list_listeners(&listeners) < 0 || process_list_all(&all) < 0)
        return -1;
    for (size_t i = 0; i < all.count; i++) {
        pid_t pid = all.items[i];
        struct process_status status;
        struct stepd stepd = {0};

        if (process_status(pid, &status) < 0 || status.exited)
            continue;
        pids_add(&parents, status.parent);
        /* A task has its parent's name and socket until it becomes the user's program. */
        if (!text_equal(status.command, "slurmstepd") || !process_is_roots(pid, "slurmstepd") ||
            process_is_roots(status.parent, "slurmstepd") ||
            !identify(pid, node, &listeners, &stepd))
            continue;
        stepd.process = (struct process_ref){pid, status.start};
        stepd.stopped = status.state == 'T' || status.state == 't';
        stepds->items = memory_grow(stepds->items, stepds->count, sizeof stepd);
        stepds->items[stepds->count++] = stepd;
    }
    pids_sort(&parents);
    for (size_t i = 0; i < stepds->count; i++)
        stepds->items[i].has_tasks = pids_contain(&parents, (pid_t)stepds->items[i].process.pid);
    return 0;
}

bool stepds_have_job(const struct stepds *stepds, const char *job, pid_t except)
{
    for (size_t i = 0; i < stepds->count; i++)
        if (text_equal(stepds->items[i].job, job) && stepds->items[i].process.pid != except)
            return true;
    return false;
}

bool stepd_is_idle(const struct stepd *stepd)
{
    return stepd->kind == STEP_EXTERN ? stepd->stopped : !stepd->has_tasks;
}

void stepds_free(struct stepds *stepds)
{
    free_pointer(&stepds->items);
    stepds->count = 0;
}
