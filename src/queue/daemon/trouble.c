#include "queue/daemon/trouble.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "queue/daemon/daemon.h"
#include "queue/daemon/work.h"
#include "record/bulletin.h"

#include <sys/param.h>

#define FIRST_PAUSE (SECOND / 2)
#define LONGEST_PAUSE (10 * SECOND)
/* While all is well. */
#define CHECK_INTERVAL MINUTE

static int64_t longer(int64_t pause)
{
    return MIN(MAX(pause + pause / 2, FIRST_PAUSE), LONGEST_PAUSE);
}

/* `reason` may be NULL. */
static void set_reason(struct daemon *daemon, const char *reason)
{
    struct trouble *trouble = &daemon->trouble;

    if (reason && !trouble->reason)
        log_line("no job can start: %s", reason);
    else if (!reason && trouble->reason)
        log_line("jobs can start again");
    daemon->has_news |= !reason && trouble->reason;
    text_replace(&trouble->reason, text_copy_or_null(reason));
    trouble->pause = reason ? longer(trouble->pause) : 0;
    trouble->next_trial = clock_now() + (reason ? trouble->pause : CHECK_INTERVAL);
}

void trouble_begin(struct daemon *daemon, const char *reason)
{
    daemon->trouble.trial_is_stale = true;
    if (!daemon->trouble.reason)
        set_reason(daemon, reason);
}

void trouble_dismiss(struct daemon *daemon)
{
    daemon->trouble.trial_is_stale = true;
    bulletin_set(daemon->config, BULLETIN_FAULT, NULL);
    set_reason(daemon, NULL);
}

static void start_trial(struct daemon *daemon)
{
    struct trouble *trouble = &daemon->trouble;
    const char *const argv[] = {daemon->jobcell, "trial", trouble->reason ? NULL : "--check", NULL};

    trouble->trial_is_stale = false;
    trouble->is_trying = tool_start(&(struct tool){argv, NEVER}, &trouble->trial) == 0;
    if (!trouble->is_trying)
        set_reason(daemon, error_text());
}

/* The trial has deadlines of its own for all that may hang. */
static void finish_trial(struct daemon *daemon)
{
    struct trouble *trouble = &daemon->trouble;
    AUTO_FREE char *said = NULL;
    int result = tool_finish(&(struct tool){(const char *const[]){"the trial"}, .output = &said},
                             &trouble->trial);

    trouble->is_trying = false;
    if (trouble->trial_is_stale)
        return;
    if (result < 0)
        set_reason(daemon, error_text());
    else
        set_reason(daemon, *said ? said : NULL);
}

void trouble_attend(struct daemon *daemon)
{
    struct trouble *trouble = &daemon->trouble;

    if (trouble->is_trying && trouble->trial.child.ended)
        finish_trial(daemon);

    AUTO_FREE char *posted = trouble->reason ? NULL : bulletin_fault(daemon->config);

    if (posted)
        trouble_begin(daemon, posted);
    if (!trouble->is_trying && clock_now() >= trouble->next_trial)
        start_trial(daemon);
}

int64_t trouble_next_look(const struct trouble *trouble)
{
    if (trouble->is_trying)
        return trouble->trial.child.ended ? 0 : NEVER;
    return trouble->next_trial;
}

void trouble_plan_retry(struct daemon *daemon)
{
    struct trouble *trouble = &daemon->trouble;

    if (trouble->next_retry)
        return;
    /* The last retry has led to no failure for a while, so this is a new trouble. */
    if (clock_now() - trouble->last_retry > LONGEST_PAUSE)
        trouble->retry_pause = 0;
    trouble->retry_pause = longer(trouble->retry_pause);
    trouble->next_retry = clock_now() + trouble->retry_pause;
}

int64_t trouble_retry_jobs(struct daemon *daemon)
{
    struct trouble *trouble = &daemon->trouble;

    if (trouble->next_retry && clock_now() >= trouble->next_retry) {
        work_reconsider(WAIT_RETRY);
        trouble->last_retry = clock_now();
        trouble->next_retry = 0;
    }
    return trouble->next_retry ? trouble->next_retry : NEVER;
}

void trouble_free(struct trouble *trouble)
{
    /* It is left to end by itself, so that its cell goes too. */
    if (trouble->is_trying) {
        child_forget(&trouble->trial.child);
        close_fd(&trouble->trial.output);
        close_fd(&trouble->trial.complaints);
    }
    free_pointer(&trouble->reason);
}
