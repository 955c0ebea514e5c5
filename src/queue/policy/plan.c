#include "queue/policy/plan.h"

#include "queue/policy/backfill.h"
#include "queue/policy/order.h"

#include <string.h>

/* With no CPU free, the choice is better made when one is. */
static bool can_go_on(const struct plan *plan, const struct snapshot *snapshot)
{
    return plan->count < PLAN_LENGTH && snapshot_room(snapshot).of[CPUS] > 0;
}

/* Returns whether the job was first in it. */
static bool leave_line(struct snapshot *snapshot, const struct candidate *job)
{
    for (size_t i = 0; i < snapshot->line_count; i++) {
        struct line *line = &snapshot->lines[i];

        for (size_t place = 0; line->uid == job->uid && place < line->count; place++) {
            if (line->jobs[place].id != job->id)
                continue;
            line->count--;
            memmove(&line->jobs[place], &line->jobs[place + 1],
                    (line->count - place) * sizeof *job);
            if (place == 0)
                order_note_turn(snapshot, line);
            return place == 0;
        }
    }
    return false;
}

static void decide(struct plan *plan, struct snapshot *snapshot, struct candidate job,
                   enum action action)
{
    plan->decisions[plan->count++] = (struct decision){job.id, action, leave_line(snapshot, &job)};
    if (action == ACTION_START)
        snapshot_add_booking(snapshot, (struct booking){job.id, job.uid, job.share,
                                                        latest_end(snapshot->now, job.span)});
}

static void backfill(struct plan *plan, struct snapshot *snapshot)
{
    struct window window = backfill_window(snapshot);

    order_for_backfill(snapshot);
    for (size_t i = 0; i < snapshot->line_count; i++) {
        const struct line *line = &snapshot->lines[i];

        for (size_t place = 0; place < line->count && can_go_on(plan, snapshot);) {
            if (backfill_admit(&window, snapshot, &line->jobs[place]))
                decide(plan, snapshot, line->jobs[place], ACTION_START);
            else
                place++;
        }
    }
}

struct plan plan_make(struct snapshot *snapshot)
{
    struct plan plan = {0};

    while (can_go_on(&plan, snapshot)) {
        if (!snapshot->reserved.id) {
            const struct line *line = order_next_line(snapshot);

            if (!line)
                break;
            snapshot->reserved = line->jobs[0];
        }
        if (!amounts_fit(snapshot->reserved.share, snapshot->capacity)) {
            decide(&plan, snapshot, snapshot->reserved, ACTION_SET_ASIDE);
        } else if (amounts_fit(snapshot->reserved.share, snapshot_room(snapshot))) {
            decide(&plan, snapshot, snapshot->reserved, ACTION_START);
        } else {
            backfill(&plan, snapshot);
            break;
        }
        snapshot->reserved.id = 0;
    }
    return plan;
}
