#include "job/farewell.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "job/start.h"
#include "record/record.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define REQUEUED "queued_again"
#define PREEMPTED "queued_preempted"
#define CANCELLER "queued_cancelled_by"

void farewell_note_requeue(struct cell *cell)
{
    record_annotate(cell, REQUEUED, "1");
}

void farewell_note_preemption(struct cell *cell)
{
    record_annotate(cell, PREEMPTED, "1");
}

void farewell_note_canceller(struct cell *cell, const char *name)
{
    record_annotate(cell, CANCELLER, name);
}

bool farewell_is_for_preemption(const struct cell *cell)
{
    return items_number(&cell->annotations, PREEMPTED, 0);
}

/* The output may be a pipe that the job has filled, and its end must not wait for that. */
static bool has_room(void)
{
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1;
}

void farewell_say(const struct cell *cell, enum cell_ending ending)
{
    const char *canceller = items_text(&cell->annotations, CANCELLER, NULL);
    struct date now = clock_format(clock_calendar());

    if (ending != ENDING_CANCELLED || !has_room())
        return;
    if (canceller)
        log_line("job %s was cancelled by %s at %s", job_label_of(cell), canceller, now.text);
    else if (farewell_is_for_preemption(cell))
        log_line("job %s was preempted at %s, and will run again", job_label_of(cell), now.text);
}

static const char *cause_of(const struct cell *cell, enum cell_ending ending)
{
    if (ending == ENDING_TIMEOUT)
        return " DUE TO TIME LIMIT";
    if (farewell_is_for_preemption(cell))
        return " DUE TO PREEMPTION";
    return items_number(&cell->annotations, REQUEUED, 0) ? " DUE TO JOB REQUEUE" : "";
}

void farewell_say_as_slurm(const struct cell *cell, enum cell_ending ending)
{
    struct date now = clock_format_iso(clock_calendar());

    if (has_room())
        dprintf(STDERR_FILENO, "slurmstepd: error: *** JOB %s ON %s CANCELLED AT %s%s ***\n",
                cell->id, cell->node, now.text, cause_of(cell, ending));
    farewell_say(cell, ending);
}
