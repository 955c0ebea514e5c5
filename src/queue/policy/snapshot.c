#include "queue/policy/snapshot.h"

#include "base/clock.h"
#include "base/memory.h"

void snapshot_add_booking(struct snapshot *snapshot, struct booking booking)
{
    snapshot->bookings = memory_grow(snapshot->bookings, snapshot->booking_count, sizeof booking);
    snapshot->bookings[snapshot->booking_count++] = booking;
}

struct line *snapshot_add_line(struct snapshot *snapshot, int64_t uid, int64_t last_turn)
{
    snapshot->lines = memory_grow(snapshot->lines, snapshot->line_count, sizeof(struct line));

    struct line *line = &snapshot->lines[snapshot->line_count++];

    *line = (struct line){.uid = uid, .last_turn = last_turn};
    return line;
}

void snapshot_clear(struct snapshot *snapshot)
{
    free_pointer(&snapshot->bookings);
    free_pointer(&snapshot->lines);
    *snapshot = (struct snapshot){0};
}

static bool is_among(const struct booking *booking, enum holders holders)
{
    if (holders == FIRM_HOLDERS)
        return !booking->is_preemptible;
    return holders == ALL_HOLDERS || !booking->is_leaving;
}

struct amounts snapshot_room(const struct snapshot *snapshot, enum holders holders)
{
    return snapshot_room_for(snapshot, NULL, holders, AT_PRESENT);
}

struct amounts snapshot_room_for(const struct snapshot *snapshot, const struct candidate *job,
                                 enum holders holders, int64_t time)
{
    struct amounts room = snapshot->capacity;

    amounts_take(&room, snapshot->outside);
    EACH_BOOKING (booking, snapshot) {
        if (booking->end <= time || !is_among(booking, holders))
            continue;
        if (job && job->uid != booking->uid && (job->keeps_others_out || booking->keeps_others_out))
            return (struct amounts){0};
        amounts_take(&room, booking->share);
    }
    return room;
}

int64_t latest_end(int64_t start, int64_t span)
{
    return span ? start + span : NEVER;
}
