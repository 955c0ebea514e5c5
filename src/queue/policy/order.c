#include "queue/policy/order.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/policy/downtime.h"
#include "queue/policy/limits.h"
#include "queue/policy/placement.h"

#include <stdlib.h>
#include <sys/param.h>

/* Each of these weighs as much as having the whole machine. */
#define WEIGHTY_NICE 1000.0
#define WEIGHTY_HOURS 24.0

bool order_waits_for_outsiders(const struct snapshot *snapshot, const struct candidate *job)
{
    struct amounts attainable = snapshot->capacity;

    amounts_take(&attainable, snapshot->outside);
    amounts_take(&attainable, snapshot->suspended);
    return !placement_fit(job, attainable, NULL) && placement_fit(job, snapshot->capacity, NULL);
}

bool order_is_allowed(struct user_limits *left, const struct snapshot *snapshot,
                      const struct candidate *job)
{
    return downtime_allows(snapshot->downtime, snapshot->now,
                           latest_end(snapshot->now, job->span)) &&
           limits_admit(left, snapshot, job);
}

bool order_is_eligible(struct user_limits *left, const struct snapshot *snapshot,
                       const struct candidate *job)
{
    return !order_waits_for_outsiders(snapshot, job) && order_is_allowed(left, snapshot, job);
}

const struct candidate *order_first_of(const struct snapshot *snapshot, const struct line *line)
{
    struct user_limits left = limits_left(snapshot, line->uid);

    for (size_t place = 0; place < line->count; place++)
        if (order_is_eligible(&left, snapshot, &line->jobs[place]))
            return &line->jobs[place];
    return NULL;
}

struct rank {
    size_t place;
    const struct candidate *first;
    double score; /* the lowest is the best */
    int64_t last_turn;
};

/* Scratch is no measure of anybody's use. If the first jobs all fit, nothing is short, and then the
 * others all count. */
static void find_short(const struct snapshot *snapshot, const struct rank *ranks, size_t count,
                       bool is_short[SUPPLY_KINDS])
{
    struct amounts room = snapshot_room(snapshot, FIRM_HOLDERS);
    bool is_any_short = false;

    for (size_t i = 0; i < count; i++)
        amounts_take(&room, ranks[i].first->share);
    for (enum supply_kind kind = 0; kind < SCRATCH; kind++) {
        is_short[kind] = room.of[kind] < 0;
        is_any_short |= is_short[kind];
    }
    for (enum supply_kind kind = 0; kind < SCRATCH && !is_any_short; kind++)
        is_short[kind] = true;
}

static bool counts_against(const struct booking *booking, const struct line *line,
                           enum contest contest)
{
    if (booking->uid != line->uid || (booking->is_preemptible && contest != FOR_THE_REST))
        return false;
    return contest != FOR_A_TURN || !line->waiting_since || booking->start <= line->waiting_since;
}

static double largest_part(const struct snapshot *snapshot, const struct line *line,
                           enum contest contest, const bool counts[SUPPLY_KINDS])
{
    double largest = 0;

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
        int64_t present = 0;

        if (!counts[kind] || !snapshot->capacity.of[kind])
            continue;
        EACH_BOOKING (booking, snapshot)
            if (counts_against(booking, line, contest))
                present += booking->share.of[kind];
        largest =
            MAX(largest, (double)present / (double)snapshot->capacity.of[kind] + line->past[kind]);
    }
    return largest;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;

    if (a->score < b->score || a->score > b->score)
        return a->score < b->score ? -1 : 1;
    if (a->last_turn != b->last_turn)
        return a->last_turn < b->last_turn ? -1 : 1;
    return a->first->id < b->first->id ? -1 : 1;
}

size_t order_lines(const struct snapshot *snapshot, enum contest contest, size_t *places)
{
    AUTO_FREE struct rank *ranks = memory_zeroed((snapshot->line_count + 1) * sizeof *ranks);
    bool is_short[SUPPLY_KINDS] = {0};
    size_t count = 0;

    for (size_t place = 0; place < snapshot->line_count; place++) {
        const struct line *line = &snapshot->lines[place];
        const struct candidate *first = line->is_preemptible == (contest == FOR_THE_REST)
                                            ? order_first_of(snapshot, line)
                                            : NULL;

        if (first)
            ranks[count++] = (struct rank){place, first, .last_turn = line->last_turn};
    }
    find_short(snapshot, ranks, count, is_short);
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        const struct line *line = &snapshot->lines[rank->place];
        int64_t hours = line->waiting_since ? (snapshot->now - line->waiting_since) / HOUR : 0;

        rank->score = largest_part(snapshot, line, contest, is_short) +
                      (double)rank->first->nice / WEIGHTY_NICE - (double)hours / WEIGHTY_HOURS;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++)
        places[i] = ranks[i].place;
    return count;
}

void order_note_turn(const struct snapshot *snapshot, struct line *line)
{
    int64_t latest = snapshot->latest_turn;

    EACH_LINE (other, snapshot)
        latest = MAX(latest, other->last_turn);
    line->last_turn = latest + 1;
    line->waiting_since = 0;
}

void order_note_waiting(const struct snapshot *snapshot)
{
    EACH_LINE (line, snapshot) {
        if (!order_first_of(snapshot, line))
            line->waiting_since = 0;
        else if (!line->waiting_since)
            line->waiting_since = snapshot->now;
    }
}
