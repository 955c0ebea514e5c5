#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "queue/client/client.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/node.h"
#include "queue/compat/views/show.h"
#include "queue/compat/views/update.h"
#include "queue/model/ids.h"

#include <string.h>
#include <strings.h>

#define FLAGS "oneliner,o details,d quiet,Q verbose,v all,a hide local clusters,M="

static const struct change {
    const char *verb;
    const char *request;
    const char *detail; /* an item, or NULL */
} changes[] = {
    {"hold", "hold"},
    {"uhold", "hold", "for_user=1"},
    {"release", "hold", "release=1"},
    {"requeue", "requeue"},
    {"top", "update", "front=1"},
    {"suspend", "suspend"},
    {"resume", "suspend", "resume=1"},
};

static int change_jobs(const struct change *change, const struct strings *operands)
{
    AUTO_STRINGS struct strings details = {0};
    int status = 0;

    if (operands->count < 2)
        return fail("say which jobs to %s", change->verb);
    if (change->detail)
        strings_add(&details, text_copy(change->detail));
    for (size_t i = 1; i < operands->count; i++) {
        const char *list = operands->items[i];
        size_t key = strncasecmp(list, "jobid=", strlen("jobid=")) == 0 ? strlen("jobid=") : 0;
        AUTO_FREE char *jobs = text_copy(list + key);

        for (char *rest = jobs; rest;) {
            const char *job = targets_next(&rest, ",");

            if (*job && scontrol_ask(change->request, job, &details, &status) < 0)
                return -1;
        }
    }
    return status;
}

static int ping(void)
{
    AUTO_STRINGS struct strings node = {0};

    if (node_read(&node) < 0)
        return -1;
    print_line("Slurmctld(primary) at %s is UP", items_text(&node, "host", ""));
    return 0;
}

static int scontrol(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0)
        return -1;

    const char *verb = operands.count ? operands.items[0] : "";
    const struct strings rest = {operands.count ? operands.items + 1 : NULL,
                                 operands.count ? operands.count - 1 : 0};

    if (is_short_for(verb, "show", 3) && operands.count > 1)
        return show(operands.items[1], operands.count > 2 ? operands.items[2] : NULL, &flags);
    if (is_short_for(verb, "ping", 3))
        return ping();
    if (is_short_for(verb, "version", 4))
        return puts("slurm " SLURM_RELEASE) < 0;
    if (is_short_for(verb, "update", 1))
        return scontrol_update(&rest);
    if (is_short_for(verb, "create", 2))
        return scontrol_create(&rest);
    if (is_short_for(verb, "delete", 3))
        return scontrol_delete(&rest);
    if (is_short_for(verb, "reconfigure", 3))
        return client_ask("reload", NULL, NULL, NULL);
    for (size_t i = 0; i < LENGTH(changes); i++)
        if (strcasecmp(verb, changes[i].verb) == 0)
            return change_jobs(&changes[i], &operands);
    return fail("cannot honour that: there are show, update, hold, release, top, requeue, "
                "suspend, resume, create, delete, reconfigure and ping");
}

const struct slurm_command scontrol_command = {
    "scontrol",
    "show|update|hold|release|top|requeue|suspend|resume|create|delete|reconfigure|ping ...", FLAGS,
    scontrol};
