#include "queue/daemon/turns.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/store/marks.h"

static bool is_of(const struct standing *standing, const struct line *line)
{
    return standing->uid == line->uid && standing->is_preemptible == line->is_preemptible;
}

static void add_if_new(struct turns *turns, const struct line *line)
{
    for (size_t i = 0; i < turns->count; i++)
        if (is_of(&turns->standings[i], line))
            return;
    turns->standings = memory_grow(turns->standings, turns->count, sizeof *turns->standings);
    turns->standings[turns->count++] = (struct standing){line->uid, line->is_preemptible};
}

static void update(struct standing *standing, const struct snapshot *snapshot)
{
    const struct standing old = *standing;

    standing->waiting_since = 0;
    EACH_LINE (line, snapshot) {
        if (!is_of(standing, line))
            continue;
        standing->last_turn = line->last_turn;
        /* From now, which is after the starts of this plan: those have not passed anything. */
        standing->waiting_since =
            line->waiting_since == snapshot->now ? clock_calendar() : line->waiting_since;
    }
    if (standing->last_turn != old.last_turn || standing->waiting_since != old.waiting_since)
        marks_write_standing(standing);
}

static int64_t promised_job(const struct turns *turns)
{
    return turns->is_promised ? turns->reserved : 0;
}

void turns_keep(struct turns *turns, const struct snapshot *snapshot)
{
    const struct turns old = *turns;

    EACH_LINE (line, snapshot)
        add_if_new(turns, line);
    for (size_t i = 0; i < turns->count; i++)
        update(&turns->standings[i], snapshot);
    turns->reserved = snapshot->reserved.id;
    turns->is_promised = snapshot->is_promised;
    turns->blocked_since = snapshot->blocked_since;
    if (promised_job(turns) != promised_job(&old) || turns->blocked_since != old.blocked_since)
        marks_write_promise(turns);
}

void turns_break_promise(struct turns *turns)
{
    turns->is_promised = false;
    marks_write_promise(turns);
}
