#include "queue/policy/forecast.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/policy/plan.h"

#include <sys/param.h>

/* Each plan weighs every candidate against every booking. */
#define MOST_COMPARISONS 5000000

static size_t count_candidates(const struct snapshot *snapshot)
{
    size_t count = 0;

    EACH_LINE (line, snapshot)
        count += line->count;
    return count;
}

/* From then on, jobs that the snapshot does not have would start. */
static bool is_past_a_cut(const struct snapshot *snapshot)
{
    EACH_LINE (line, snapshot)
        if (line->is_cut && !line->before_cut && !line->is_preemptible)
            return true;
    return false;
}

/* Returns whether any job has started. */
static bool plan_ahead(struct snapshot *snapshot, struct forecast *forecast)
{
    size_t earlier = snapshot->booking_count;
    size_t decisions = plan_make(snapshot).count;

    for (size_t i = earlier; i < snapshot->booking_count; i++) {
        const struct booking *booking = &snapshot->bookings[i];

        forecast->starts = memory_grow(forecast->starts, forecast->count, sizeof *forecast->starts);
        forecast->starts[forecast->count++] = (struct expected_start){booking->id, booking->start};
        if (booking->id == snapshot->reserved.id)
            snapshot->is_promised = false;
    }
    EACH_BOOKING (booking, snapshot)
        if (booking->is_leaving)
            booking->end = MIN(booking->end, snapshot->now + snapshot->preemption_grace);
    return decisions;
}

/* No plan may count on the end of a job that stages files, but its copies are most likely short. */
static int64_t expected_end(const struct booking *booking)
{
    return booking->end == NEVER && booking->time_up ? booking->time_up : booking->end;
}

/* To the next end of a job or of the downtime. Returns whether there is one. */
static bool let_time_pass(struct snapshot *snapshot)
{
    int64_t next = snapshot->downtime.end > snapshot->now ? snapshot->downtime.end : NEVER;
    size_t kept = 0;

    EACH_BOOKING (booking, snapshot)
        next = MIN(next, expected_end(booking));
    if (next == NEVER)
        return false;
    snapshot->now = MAX(snapshot->now, next);
    EACH_BOOKING (booking, snapshot)
        if (expected_end(booking) > snapshot->now)
            snapshot->bookings[kept++] = *booking;
    snapshot->booking_count = kept;
    return true;
}

struct forecast forecast_make(struct snapshot *snapshot)
{
    struct forecast forecast = {0};

    for (size_t work = 0; work < MOST_COMPARISONS && !forecast.is_blind;) {
        size_t candidates = count_candidates(snapshot);

        if (!candidates || is_past_a_cut(snapshot))
            break;
        work += (candidates + 10) * (snapshot->booking_count + 10) * 4;
        if (!plan_ahead(snapshot, &forecast))
            forecast.is_blind = !let_time_pass(snapshot);
    }
    return forecast;
}

int64_t forecast_start_of(const struct forecast *forecast, int64_t id)
{
    for (size_t i = 0; i < forecast->count; i++)
        if (forecast->starts[i].id == id)
            return forecast->starts[i].time;
    return NEVER;
}

void forecast_free(struct forecast *forecast)
{
    free_pointer(&forecast->starts);
    *forecast = (struct forecast){0};
}
