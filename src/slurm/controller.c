#include "slurm/controller.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "config/site.h"
#include "linux/tool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE (20 * SECOND)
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

    static struct site site;

    if ((site.scheduler_conf || site_read(&site)) && site.scheduler_conf)
        return site.scheduler_conf;
    return access(usual, F_OK) < 0 && access(configless, F_OK) == 0 ? configless : usual;
}

struct controller controller_of(const struct config *config)
{
    return (struct controller){slurm_conf_path(), config->scheduler_bin_dir, config->node};
}

char *controller_program(const struct controller *controller, const char *name)
{
    return controller->bin_dir ? path_join(controller->bin_dir, name) : tool_find(name);
}

int controller_ask(const struct controller *controller, const char **argv, struct strings *lines)
{
    AUTO_FREE char *program = controller_program(controller, argv[0]);
    AUTO_STRINGS struct strings variables = {0};
    AUTO_FREE char *output = NULL;

    if (!program)
        return fail_advising("set SlurmBinDir");
    argv[0] = program;
    items_add(&variables, "SLURM_CONF", controller->conf);
    items_add(&variables, "SLURM_CONF_SERVER", getenv("SLURM_CONF_SERVER"));
    strings_add(&variables, NULL);
    /* A variable such as SQUEUE_USERS would hide jobs, and they would be taken for over. */
    if (tool_run(&(struct tool){argv, PATIENCE, &output,
                                .environment = (const void *)variables.items}) < 0)
        return -1;
    if (lines)
        *lines = strings_split(output, "\n");
    return 0;
}

bool controller_state_is_over(const char *state)
{
    return text_has_word(ENDED, " ", state);
}

static int list_all_but(const struct controller *controller, const char *states,
                        struct strings *ids)
{
    const char *argv[] = {"squeue",         "--noheader",
                          "--all",          "--states=all",
                          "--format=%A %T", controller->node ? "--nodelist" : NULL,
                          controller->node, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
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

    if (controller_ask(controller, (const char *[]){"scontrol", "show", "aliases", NULL}, &lines) <
        0)
        return -1;
    *names = strings_split(lines.count ? lines.items[0] : "", " ");
    return 0;
}

char *controller_version(const struct controller *controller)
{
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, (const char *[]){"sinfo", "--version", NULL}, &lines) < 0)
        return NULL;

    const char *version = lines.count ? strrchr(lines.items[0], ' ') : NULL;

    if (version)
        return text_copy_part(version + 1, strspn(version + 1, "0123456789."));
    error_set(0, "sinfo does not say its version");
    return NULL;
}

int controller_list_sluids(const struct controller *controller, struct strings *items)
{
    const char *argv[] = {
        "squeue", "--noheader", "--all", "--states=all", "--Format=Sluid:=,JobID:", NULL};

    return controller_ask(controller, argv, items);
}

/* One of squeue's fields, by its letter. */
static char *field_of(const struct controller *controller, const char *job, char letter)
{
    AUTO_FREE char *format = text_format("--format=%%A %%%c", letter);
    const char *argv[] = {"squeue", "--noheader", "--all", "--states=all",
                          format,   "--jobs",     job,     NULL};
    AUTO_FREE char *start = text_format("%s ", job);
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
        return NULL;
    /* The id of an array lists all its tasks. */
    STRINGS_EACH (line, &lines)
        if (text_after(line, start))
            return text_copy(text_after(line, start));
    error_set(0, "the controller does not list the job");
    return NULL;
}

int controller_tmp_request(const struct controller *controller, const char *job, int64_t *bytes)
{
    AUTO_FREE char *size = field_of(controller, job, 'd');

    return size ? size_parse(size, bytes) : -1;
}

int controller_gres_request(const struct controller *controller, const char *job, char **list)
{
    *list = field_of(controller, job, 'b');
    return *list ? 0 : -1;
}

int controller_owner(const struct controller *controller, const char *job, int64_t *uid)
{
    AUTO_FREE char *number = field_of(controller, job, 'U');

    if (number)
        *uid = number_read(number, NULL);
    return number ? 0 : -1;
}

int64_t controller_node_index(const struct controller *controller, const char *nodes)
{
    AUTO_STRINGS struct strings names = {0};

    if (controller_ask(controller, (const char *[]){"scontrol", "show", "hostnames", nodes, NULL},
                       &names) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++)
        if (text_equal(names.items[i], controller->node))
            return (int64_t)i;
    return fail("%s is not among %s", controller->node, nodes);
}

int controller_add_comment(const struct controller *controller, const char *job, const char *text)
{
    AUTO_STRINGS struct strings old = {0};
    const char *argv[] = {"squeue", "--noheader", "--all", "--format=%k", "--jobs", job, NULL};

    if (controller_ask(controller, argv, &old) < 0)
        return -1;

    if (old.count && strstr(old.items[0], text))
        return 0;

    bool has_one = old.count && !text_equal(old.items[0], "(null)");
    AUTO_FREE char *id = text_format("jobid=%s", job);
    AUTO_FREE char *setting =
        text_format("comment=%.700s%s%s", has_one ? old.items[0] : "", has_one ? "; " : "", text);

    return controller_ask(controller, (const char *[]){"scontrol", "update", id, setting, NULL},
                          NULL);
}
