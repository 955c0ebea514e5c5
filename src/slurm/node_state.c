#include "slurm/node_state.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#define OUR_REASON "jobcell: "
/* Later releases add the job and the step in brackets. */
#define UNKILLABLE_REASON "Kill task failed"

struct node_state {
    bool is_in_service;
    bool is_drained;
    int64_t since; /* clock_calendar, in whole seconds */
    char reason[512];
};

/* sinfo adds a sign to the state of a node that is silent, or is to be rebooted or powered down. */
static bool is_working(const char *line)
{
    AUTO_FREE char *state = text_copy_part(line, strcspn(line, "+-|"));

    return text_has_word("idle mixed allocated completing planned reserved", " ", state);
}

static int64_t parse_time(const char *text)
{
    struct tm time = {.tm_isdst = -1};

    return strptime(text, "%Y-%m-%dT%H:%M:%S", &time) ? mktime(&time) * SECOND : 0;
}

static int read_state(const struct controller *controller, struct node_state *state)
{
    const char *argv[] = {"sinfo",   "--noheader",     "--all", "--format=%T|%H|%E",
                          "--nodes", controller->node, NULL};
    AUTO_STRINGS struct strings lines = {0};

    *state = (struct node_state){0};
    if (controller_ask(controller, argv, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines) {
        const char *time = strchr(line, '|');
        const char *reason = time ? strchr(time + 1, '|') : NULL;

        /* A partition without the node has a line too. */
        if (!reason || text_after(line, "n/a"))
            continue;
        state->is_drained = text_after(line, "drain");
        /* Some releases keep the reason after a resume. */
        state->is_in_service =
            !state->is_drained && (text_equal(reason + 1, "none") || is_working(line));
        state->since = parse_time(time + 1);
        snprintf(state->reason, sizeof state->reason, "%s", reason + 1);
        break;
    }
    return 0;
}

/* `reason` may be NULL. */
static int update(const struct controller *controller, const char *state, const char *reason)
{
    AUTO_FREE char *node = text_format("nodename=%s", controller->node);
    AUTO_FREE char *setting = reason ? text_format("reason=" OUR_REASON "%.400s", reason) : NULL;
    AUTO_FREE char *printable = reason ? text_printable(setting) : NULL;
    const char *argv[] = {"scontrol", "update", node, state, printable, NULL};

    return controller_ask(controller, argv, NULL) < 0 ? -1 : 1;
}

int node_state_drain(const struct controller *controller, const char *reason)
{
    struct node_state state;

    if (read_state(controller, &state) < 0)
        return -1;
    return state.is_in_service ? update(controller, "state=drain", reason) : 0;
}

int node_state_resume(const struct controller *controller)
{
    struct node_state state;

    if (read_state(controller, &state) < 0)
        return -1;
    return state.is_drained && text_after(state.reason, OUR_REASON)
               ? update(controller, "state=resume", NULL)
               : 0;
}

static bool may_name_job(const char *reason, const char *job)
{
    const char *named = strstr(reason, "JobId=");

    return !named || number_read(named + strlen("JobId="), NULL) == number_read(job, NULL);
}

int node_state_take_over(const struct controller *controller, const char *job, int64_t began,
                         const char *reason)
{
    struct node_state state;

    if (read_state(controller, &state) < 0)
        return -1;
    if (!state.is_drained || !text_after(state.reason, UNKILLABLE_REASON) ||
        state.since < began - SECOND || !may_name_job(state.reason, job))
        return 0;
    return update(controller, "state=drain", reason);
}
