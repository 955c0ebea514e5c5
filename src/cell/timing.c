#include "cell/timing.h"

#include "base/clock.h"
#include "record/record.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"

#include <signal.h>

/* A job can neither see the freezer nor undo it, so signals are only for a cell without one. */
static void stop_or_continue(const struct cell *cell, bool stops)
{
    if (stops && !cgroup_freeze(cell, NULL))
        members_signal(cell, NULL, SIGSTOP);
    if (stops)
        return;
    cgroup_thaw(cell, NULL);
    members_signal(cell, NULL, SIGCONT);
}

int timing_set(struct cell *cell, struct timing timing)
{
    struct life *life = &cell->life;
    bool is_resumed = life->is_suspended && !timing.is_suspended;
    bool differs = timing.limit != cell->limits.time || timing.is_suspended != life->is_suspended ||
                   timing.suspended_for != life->suspended_for;

    /* Before the note, so that after a crash in between it is done again. */
    if (is_resumed)
        stop_or_continue(cell, false);
    if (timing.is_suspended != life->is_suspended || timing.suspended_for != life->suspended_for)
        life->suspended_at = timing.is_suspended ? clock_calendar() : 0;
    cell->limits.time = timing.limit;
    life->is_suspended = timing.is_suspended;
    life->suspended_for = timing.suspended_for;
    if (differs && record_note(cell, &cell->limits.time, &life->is_suspended, &life->suspended_at,
                               &life->suspended_for) < 0)
        return -1;
    if (timing.is_suspended)
        stop_or_continue(cell, true);
    /* It looks at the record whenever it wakes, and this signal is passed on to nobody. */
    process_ref_signal(life->keeper, SIGCHLD);
    return 0;
}

int64_t timing_deadline(struct cell *cell, int64_t started)
{
    record_refresh(cell);
    if (!cell->limits.time || cell->life.is_suspended)
        return NEVER;
    return started + cell->limits.time + cell->life.suspended_for;
}
