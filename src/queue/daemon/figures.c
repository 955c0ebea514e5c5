#include "queue/daemon/figures.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "job/attachment.h"
#include "queue/daemon/daemon.h"
#include "queue/daemon/launch.h"

#include <signal.h>
#include <sys/param.h>

/* So that a stream of empty jobs costs no sampler. */
#define LEAST_AGE (SECOND / 4)

void figures_free(struct figures *figures)
{
    if (TAKE_AND_LEAVE(figures->is_sampling, false))
        tool_abandon(&figures->sampler);
}

static void hear_of_failure(struct figures *figures)
{
    figures->is_sampling = false;
    figures->next_try = clock_now() + MINUTE;
    if (tool_finish(&(struct tool){(const char *const[]){"the sampler"}}, &figures->sampler) < 0)
        log_error();
}

int64_t figures_attend(struct daemon *daemon)
{
    struct figures *figures = &daemon->figures;
    const char *const words[] = {daemon->jobcell, "sample-jobs", NULL};
    int64_t oldest = NEVER;
    int64_t newest = 0;

    EACH_RUN (run, daemon) {
        oldest = MIN(oldest, run->began);
        newest = MAX(newest, run->began);
    }
    if (figures->is_sampling && figures->sampler.child.ended)
        hear_of_failure(figures);
    if (oldest == NEVER || !daemon->config->history_size) {
        figures_free(figures);
        return NEVER;
    }
    if (figures->is_sampling) {
        /* It looks more often while a job is young. */
        if (TAKE_AND_LEAVE(figures->newest_start, newest) < newest)
            kill(figures->sampler.child.pid, SIGCHLD);
        return NEVER;
    }

    int64_t due = MAX(oldest + LEAST_AGE, figures->next_try);

    if (clock_now() < due)
        return due;
    figures->next_try = clock_now() + SECOND;
    figures->is_sampling = tool_start(&(struct tool){words, NEVER}, &figures->sampler) == 0;
    return figures->is_sampling ? NEVER : figures->next_try;
}

/* NULL if the user has too many, or all have. */
static struct disclosure *find_room(struct figures *figures, int64_t uid)
{
    struct disclosure *vacant = NULL;
    int theirs = 0;

    for (size_t i = 0; i < LENGTH(figures->disclosures); i++) {
        struct disclosure *disclosure = &figures->disclosures[i];

        if (disclosure->process.pid && process_ref_alive(disclosure->process))
            theirs += disclosure->uid == uid;
        else
            vacant = disclosure;
    }
    return theirs < MOST_DISCLOSURES_PER_USER ? vacant : NULL;
}

int figures_disclose(struct daemon *daemon, int64_t uid, const struct strings *request,
                     int attachment)
{
    static const char *const passed[] = {"subject", "cell", "most", "interval"};
    struct disclosure *disclosure = find_room(&daemon->figures, uid);
    AUTO_STRINGS struct strings order = {0};

    if (!attachment_is(attachment))
        return fail("the request has no output for the figures");
    if (!disclosure)
        return fail("too many are being read at once; try again");
    for (size_t i = 0; i < LENGTH(passed); i++)
        items_add(&order, passed[i], items_text(request, passed[i], NULL));
    items_add_number(&order, "uid", uid);

    pid_t pid = launch_disclosure(daemon, &order, attachment);

    *disclosure = (struct disclosure){uid};
    if (pid > 0)
        process_ref_of(pid, &disclosure->process);
    return pid < 0 ? -1 : 0;
}
