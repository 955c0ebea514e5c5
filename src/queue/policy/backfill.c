#include "queue/policy/backfill.h"

int64_t backfill_sure_start(const struct snapshot *snapshot)
{
    int64_t earliest = NEVER;

    for (size_t i = 0; i < snapshot->booking_count; i++) {
        int64_t end = snapshot->bookings[i].end;

        if (end < earliest &&
            amounts_fit(snapshot->reserved.share, snapshot_room_at(snapshot, end)))
            earliest = end;
    }
    return earliest;
}

struct window backfill_window(const struct snapshot *snapshot)
{
    struct window window = {backfill_sure_start(snapshot)};

    if (window.end == NEVER)
        window.end = snapshot->now + LONGEST_GAMBLE;
    window.spare = snapshot_room_at(snapshot, window.end);
    amounts_take(&window.spare, snapshot->reserved.share);
    return window;
}

bool backfill_admit(struct window *window, const struct snapshot *snapshot,
                    const struct candidate *job)
{
    if (!amounts_fit(job->share, snapshot_room(snapshot)))
        return false;
    if (latest_end(snapshot->now, job->span) <= window->end)
        return true;
    if (!amounts_fit(job->share, window->spare))
        return false;
    amounts_take(&window->spare, job->share);
    return true;
}
