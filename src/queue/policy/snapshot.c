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

struct amounts snapshot_room(const struct snapshot *snapshot)
{
    return snapshot_room_at(snapshot, INT64_MIN);
}

struct amounts snapshot_room_at(const struct snapshot *snapshot, int64_t time)
{
    struct amounts room = snapshot->capacity;

    amounts_take(&room, snapshot->outside);
    for (size_t i = 0; i < snapshot->booking_count; i++)
        if (snapshot->bookings[i].end > time)
            amounts_take(&room, snapshot->bookings[i].share);
    return room;
}

int64_t latest_end(int64_t start, int64_t span)
{
    return span ? start + span : NEVER;
}
