#include "slurm/standing.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "slurm/conf.h"
#include "slurm/job_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum column {
    ID,
    NAME,
    STATE,
    BATCH_FLAG,
    BATCH_HOST,
    REQUEUE,
    TIME_USED,
    LEADER,
    NODES,
    TIME_LIMIT,
    USER,
    RESTARTS,
};

#define FIELDS                                                                                     \
    "JobID JobArrayID State BatchFlag BatchHost Requeue TimeUsed HetJobID NumNodes TimeLimit "     \
    "UserID RestartCnt"

static struct standing standing_in(char *const *row, const char *node)
{
    bool is_heterogeneous = !text_equal(row[LEADER], "N/A");
    struct standing standing = {
        .is_running = text_has_word("RUNNING SUSPENDED CONFIGURING STOPPED", " ", row[STATE]),
        .uid = number_read(row[USER], NULL),
        .restarts = number_read(row[RESTARTS], NULL),
        .is_batch = !text_equal(row[BATCH_FLAG], "0"),
        .script_is_here = text_equal(row[BATCH_HOST], node) &&
                          (!is_heterogeneous || text_equal(row[LEADER], row[ID])),
        .may_requeue = text_equal(row[REQUEUE], "1"),
        .is_young = text_after(row[TIME_USED], "0:"),
        .spans_nodes = is_heterogeneous || !text_equal(row[NODES], "1"),
        /* The backfill scheduler gives a year to a job that has no limit. */
        .has_time_limit =
            isdigit((unsigned char)*row[TIME_LIMIT]) && !text_after(row[TIME_LIMIT], "365-"),
    };

    snprintf(standing.name, sizeof standing.name, "%s", row[is_heterogeneous ? ID : NAME]);
    snprintf(standing.whole, sizeof standing.whole, "%s", row[is_heterogeneous ? LEADER : NAME]);
    return standing;
}

/* By the node, since squeue fails for an id that has been forgotten just as it does for no answer.
 */
int standing_ask(const struct controller *controller, const char *job, struct standing *standing)
{
    AUTO_JOB_TABLE struct job_table table = {0};

    *standing = (struct standing){0};
    if (job_table_ask_on_node(controller, FIELDS, &table) < 0)
        return -1;

    char *const *row = job_table_find(&table, job);

    if (row)
        *standing = standing_in(row, controller->node);
    return 0;
}

int standing_has_step(const struct controller *controller, const struct standing *standing,
                      const char *step)
{
    const char *argv[] = {"squeue",      "--noheader", "--all",        "--steps",
                          "--format=%i", "--jobs",     standing->name, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines)
        if (text_equal(strchr(line, '.'), step))
            return 1;
    return 0;
}

static int update(const struct controller *controller, const char *job, const char *setting)
{
    AUTO_FREE char *id = text_format("jobid=%s", job);

    return controller_ask(controller, (const char *[]){"scontrol", "update", id, setting, NULL},
                          NULL);
}

/* slurmd forgets a run some seconds after its credential has expired, and Slurm allows only one for
 * that. A run that comes back before then can fail to launch, be held, and drain the node. */
static void put_off_next_start(const struct controller *controller, const char *job)
{
    enum {
        USUAL_LIFETIME = 120,
        MARGIN = 10
    };
    AUTO_STRINGS struct strings conf = {0};

    slurm_conf_read(&conf);

    AUTO_STRINGS struct strings options = strings_split(items_text(&conf, "authinfo", ""), ",");
    AUTO_FREE char *setting = text_format(
        "starttime=now+%" PRId64, items_number(&options, "cred_expire", USUAL_LIFETIME) + MARGIN);

    update(controller, job, setting);
}

int standing_requeue(const struct controller *controller, const struct standing *standing)
{
    /* Without "incomplete", a job that has been cancelled meanwhile would come back. */
    const char *argv[] = {"scontrol", "requeue", "incomplete", standing->whole, NULL};

    if (!standing->may_requeue && update(controller, standing->whole, "requeue=1") < 0)
        return -1;

    int result = controller_ask(controller, argv, NULL);
    const struct error cause = *error_current();

    if (result == 0)
        put_off_next_start(controller, standing->whole);
    if (!standing->may_requeue)
        update(controller, standing->whole, "requeue=0");
    *error_current() = cause;
    return result;
}

int standing_extend(const struct controller *controller, const struct standing *standing)
{
    /* "No limit" is the largest number, and one more is none. */
    return standing->has_time_limit ? update(controller, standing->name, "timelimit=+1") : 0;
}

void standing_tell_user(const struct controller *controller, const struct standing *standing,
                        const char *text)
{
    AUTO_FREE char *line = text_printable(text);

    if (standing->is_batch)
        controller_add_comment(controller, standing->name, line);
    else
        controller_ask(controller,
                       (const char *[]){"scontrol", "notify", standing->name, line, NULL}, NULL);
}

int standing_cancel(const struct controller *controller, const struct standing *standing,
                    const char *reason)
{
    standing_tell_user(controller, standing, reason);
    return controller_ask(controller, (const char *[]){"scancel", standing->name, NULL}, NULL);
}
