#include "queue/policy/backfill.h"

#include "queue/policy/placement.h"

int64_t backfill_sure_start(const struct snapshot *snapshot)
{
    const struct candidate *job = &snapshot->reserved;
    int64_t earliest = NEVER;

    EACH_BOOKING (booking, snapshot)
        if (!booking->is_preemptible && booking->end < earliest &&
            placement_fit(job, snapshot_room_for(snapshot, job, FIRM_HOLDERS, booking->end), NULL))
            earliest = booking->end;
    return earliest;
}

struct window backfill_window(const struct snapshot *snapshot)
{
    const struct candidate *job = &snapshot->reserved;
    struct window window = {backfill_sure_start(snapshot)};
    struct amounts share = job->share;

    if (window.end == NEVER)
        window.end = snapshot->now + LONGEST_GAMBLE;
    window.spare = snapshot_room_for(snapshot, NULL, FIRM_HOLDERS, window.end);
    /* If it is not sure to fit even then, every GPU that it could use may be the one it lacks. */
    if (!placement_fit(job, window.spare, &share))
        for (int type = 0; type < MOST_GPU_TYPES; type++)
            if (job->gpu_types & (1U << type))
                share.gpus_of_type[type] = window.spare.gpus_of_type[type];
    amounts_take(&window.spare, share);
    return window;
}

struct amounts backfill_bound(const struct window *window, const struct snapshot *snapshot,
                              const struct candidate *job, int64_t end)
{
    const struct candidate *reserved = &snapshot->reserved;

    if (end <= window->end)
        return snapshot->capacity;
    if (job->uid != reserved->uid && (job->keeps_others_out || reserved->keeps_others_out))
        return (struct amounts){0};
    return window->spare;
}

void backfill_note(struct window *window, const struct booking *booking)
{
    if (booking->end > window->end)
        amounts_take(&window->spare, booking->share);
}
