#include "queue/daemon/turns.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/daemon/picture.h"
#include "queue/policy/backfill.h"
#include "queue/store/marks.h"

#include <inttypes.h>

static struct standing *standing_of(struct turns *turns, const struct line *line)
{
    for (size_t i = 0; i < turns->count; i++)
        if (turns->standings[i].uid == line->uid &&
            turns->standings[i].is_preemptible == line->is_preemptible)
            return &turns->standings[i];
    turns->standings = memory_grow(turns->standings, turns->count, sizeof *turns->standings);
    return &turns->standings[turns->count++];
}

static void keep_standings(struct daemon *daemon, const struct snapshot *snapshot)
{
    struct turns *turns = &daemon->turns;

    for (size_t i = 0; i < turns->count; i++) {
        daemon->turns_are_unsaved |= turns->standings[i].waiting_since != 0;
        turns->standings[i].waiting_since = 0;
    }
    EACH_LINE (line, snapshot) {
        /* From now, which is after the starts of this plan: those have not passed anything. */
        int64_t since =
            line->waiting_since == snapshot->now ? clock_calendar() : line->waiting_since;

        *standing_of(turns, line) =
            (struct standing){line->uid, line->is_preemptible, line->last_turn, since};
        daemon->turns_are_unsaved = true;
    }
}

void turns_keep(struct daemon *daemon, const struct snapshot *snapshot)
{
    struct turns *turns = &daemon->turns;
    bool is_another = snapshot->reserved.id != turns->reserved;
    bool promise_changes =
        snapshot->is_promised != turns->is_promised || (snapshot->is_promised && is_another);

    keep_standings(daemon, snapshot);
    if (is_another)
        turns->reserved_at = clock_calendar();
    turns->reserved = snapshot->reserved.id;
    turns->is_promised = snapshot->is_promised;
    if (promise_changes)
        marks_write_turns(turns);
}

void turns_break_promise(struct daemon *daemon)
{
    daemon->turns.is_promised = false;
    marks_write_turns(&daemon->turns);
}

void turns_save(struct daemon *daemon)
{
    if (TAKE_AND_LEAVE(daemon->turns_are_unsaved, false))
        marks_write_turns(&daemon->turns);
}

int turns_check_extension(const struct daemon *daemon, const struct job *job, int64_t more)
{
    AUTO_SNAPSHOT struct snapshot snapshot = picture_of_runs(daemon);

    if (!snapshot.reserved.id || snapshot.reserved.uid == job->uid ||
        job->started <= daemon->turns.reserved_at)
        return 0;

    int64_t before = backfill_sure_start(&snapshot);

    EACH_BOOKING (booking, &snapshot)
        if (booking->id == job->id)
            booking->end = more == NEVER || booking->end == NEVER ? NEVER : booking->end + more;
    if (backfill_sure_start(&snapshot) <= before)
        return 0;
    return fail("it has passed job %" PRId64 ", which it would delay beyond %s",
                snapshot.reserved.id, clock_format(before).text);
}
