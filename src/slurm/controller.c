#include "slurm/controller.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/tool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE (20 * SECOND)
#define OUR_REASON "jobcell: "
#define ENDED                                                                                      \
    "COMPLETING COMPLETED CANCELLED FAILED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE "        \
    "OUT_OF_MEMORY"
#define WAITING "PENDING REQUEUED REQUEUE_HOLD SPECIAL_EXIT"

const char *slurm_conf_path(void)
{
    static const char usual[] = "/etc/slurm/slurm.conf";
    static const char configless[] = "/run/slurm/conf/slurm.conf";
    const char *named = getenv("SLURM_CONF");

    if (named && *named)
        return named;
    return access(usual, F_OK) < 0 && access(configless, F_OK) == 0 ? configless : usual;
}

/* `lines` may be NULL. */
static int ask(const struct controller *controller, const char **argv, struct strings *lines)
{
    AUTO_FREE char *program =
        controller->bin_dir ? path_join(controller->bin_dir, argv[0]) : tool_find(argv[0]);
    AUTO_FREE char *conf = text_format("SLURM_CONF=%s", controller->conf);
    AUTO_FREE char *output = NULL;

    if (!program)
        return fail_advising("set SlurmBinDir");
    argv[0] = program;
    /* A variable such as SQUEUE_USERS would hide jobs, and they would be taken for over. */
    if (tool_run(&(struct tool){argv, PATIENCE, &output,
                                .environment = (const char *const[]){conf, NULL}}) < 0)
        return -1;
    if (lines)
        *lines = strings_split(output, "\n");
    return 0;
}

static int list_all_but(const struct controller *controller, const char *states,
                        struct strings *ids)
{
    const char *argv[] = {"squeue",         "--noheader",
                          "--all",          "--states=all",
                          "--format=%A %T", controller->node ? "--nodelist" : NULL,
                          controller->node, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (ask(controller, argv, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines) {
        size_t length = strcspn(line, " ");

        if (!line[length] || !text_has_word(states, " ", line + length + 1))
            strings_add(ids, text_copy_part(line, length));
    }
    return 0;
}

int controller_list_runs(const struct controller *controller, struct strings *ids)
{
    return list_all_but(controller, ENDED " " WAITING, ids);
}

int controller_list_jobs(const struct controller *controller, struct strings *ids)
{
    return list_all_but(controller, ENDED, ids);
}

int controller_list_own_nodes(const struct controller *controller, struct strings *names)
{
    AUTO_STRINGS struct strings lines = {0};

    if (ask(controller, (const char *[]){"scontrol", "show", "aliases", NULL}, &lines) < 0)
        return -1;
    *names = strings_split(lines.count ? lines.items[0] : "", " ");
    return 0;
}

int controller_tmp_request(const struct controller *controller, const char *job, int64_t *bytes)
{
    const char *argv[] = {"squeue", "--noheader", "--all", "--format=%A %d", "--jobs", job, NULL};
    AUTO_FREE char *start = text_format("%s ", job);
    AUTO_STRINGS struct strings lines = {0};

    if (ask(controller, argv, &lines) < 0)
        return -1;
    /* The id of an array lists all its tasks. */
    STRINGS_EACH (line, &lines)
        if (text_after(line, start))
            return size_parse(text_after(line, start), bytes);
    return fail("the controller does not list the job");
}

int controller_cancel(const struct controller *controller, const char *job)
{
    return ask(controller, (const char *[]){"scancel", job, NULL}, NULL);
}

enum service {
    IN_SERVICE,
    DRAINED_BY_US,
    OUT_FOR_OTHERS,
};

static int read_service(const struct controller *controller)
{
    const char *argv[] = {"sinfo",   "--noheader",     "--all", "--format=%T|%E",
                          "--nodes", controller->node, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (ask(controller, argv, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines) {
        const char *reason = strchr(line, '|');

        /* A partition without the node has a line too. */
        if (!reason || text_after(line, "n/a"))
            continue;
        if (text_after(line, "drain"))
            return text_after(reason + 1, OUR_REASON) ? DRAINED_BY_US : OUT_FOR_OTHERS;
        return text_equal(reason + 1, "none") ? IN_SERVICE : OUT_FOR_OTHERS;
    }
    return OUT_FOR_OTHERS;
}

/* Changes the node's state if its service is as expected. */
static int update(const struct controller *controller, enum service expected, const char *state,
                  const char *reason)
{
    AUTO_FREE char *node = text_format("nodename=%s", controller->node);
    int service = read_service(controller);

    if (service != (int)expected)
        return service < 0 ? -1 : 0;
    return ask(controller, (const char *[]){"scontrol", "update", node, state, reason, NULL},
               NULL) < 0
               ? -1
               : 1;
}

int controller_drain(const struct controller *controller, const char *reason, bool temporary)
{
    AUTO_FREE char *setting =
        text_format("reason=%s%.400s", temporary ? OUR_REASON : "jobcell needs help: ", reason);
    AUTO_FREE char *printable = text_printable(setting);

    return update(controller, IN_SERVICE, "state=drain", printable);
}

int controller_resume(const struct controller *controller)
{
    return update(controller, DRAINED_BY_US, "state=resume", NULL);
}
