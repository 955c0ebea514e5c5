#include "queue/policy/preemption.h"

#include "base/memory.h"
#include "queue/policy/placement.h"

#include <stdlib.h>

static int oldest_first(const void *left, const void *right, void *bookings)
{
    const struct booking *a = (const struct booking *)bookings + *(const size_t *)left;
    const struct booking *b = (const struct booking *)bookings + *(const size_t *)right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static bool will_fit(const struct snapshot *snapshot, const struct candidate *job,
                     struct amounts bound, struct amounts *share)
{
    struct amounts room = snapshot_room_for(snapshot, job, STAYING_HOLDERS, AT_PRESENT);

    return placement_fit(job, amounts_least(room, bound), share);
}

struct amounts preemption_make_way(struct snapshot *snapshot, const struct candidate *job,
                                   struct amounts bound)
{
    struct booking *bookings = snapshot->bookings;
    AUTO_FREE size_t *places = memory_zeroed((snapshot->booking_count + 1) * sizeof *places);
    struct amounts share = job->share;
    size_t count = 0;

    for (size_t place = 0; place < snapshot->booking_count; place++) {
        if (bookings[place].is_preemptible && !bookings[place].is_leaving) {
            bookings[place].is_leaving = true;
            places[count++] = place;
        }
    }
    qsort_r(places, count, sizeof *places, oldest_first, bookings);
    for (size_t i = 0; i < count; i++) {
        bookings[places[i]].is_leaving = false;
        bookings[places[i]].is_leaving = !will_fit(snapshot, job, bound, NULL);
    }
    will_fit(snapshot, job, bound, &share);
    return share;
}
