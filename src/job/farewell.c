#include "job/farewell.h"

#include "base/clock.h"
#include "base/items.h"
#include "record/record.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define REQUEUED "queued_again"

void farewell_note_requeue(struct cell *cell)
{
    record_annotate(cell, REQUEUED, "1");
}

static const char *cause_of(const struct cell *cell, enum cell_ending ending)
{
    if (ending == ENDING_TIMEOUT)
        return " DUE TO TIME LIMIT";
    return items_number(&cell->annotations, REQUEUED, 0) ? " DUE TO JOB REQUEUE" : "";
}

void farewell_say(const struct cell *cell, enum cell_ending ending)
{
    struct date now = clock_format_iso(clock_calendar());

    /* The output may be a pipe that the job has filled, and its end must not wait for that. */
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1)
        dprintf(STDERR_FILENO, "slurmstepd: error: *** JOB %s ON %s CANCELLED AT %s%s ***\n",
                cell->id, cell->node, now.text, cause_of(cell, ending));
}
