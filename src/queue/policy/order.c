#include "queue/policy/order.h"

#include <stdlib.h>
#include <sys/param.h>

static int64_t cpus_in_use(const struct snapshot *snapshot, int64_t uid, int64_t below_id)
{
    int64_t cpus = 0;

    for (size_t i = 0; i < snapshot->booking_count; i++)
        if (snapshot->bookings[i].uid == uid && snapshot->bookings[i].id < below_id)
            cpus += snapshot->bookings[i].share.of[CPUS];
    return cpus;
}

/* Jobs that have passed a user's first do not count against it. Otherwise a stream of small ones,
 * which fill the gaps around other users' jobs, could keep a large one waiting for ever. */
struct line *order_next_line(const struct snapshot *snapshot)
{
    struct line *best = NULL;
    int64_t fewest = 0;

    for (size_t i = 0; i < snapshot->line_count; i++) {
        struct line *line = &snapshot->lines[i];

        if (!line->count)
            continue;

        int64_t cpus = cpus_in_use(snapshot, line->uid, line->jobs[0].id);

        if (!best || cpus < fewest || (cpus == fewest && line->last_turn < best->last_turn)) {
            best = line;
            fewest = cpus;
        }
    }
    return best;
}

static int compare_lines(const void *left, const void *right, void *snapshot)
{
    const struct line *a = left;
    const struct line *b = right;
    int64_t lead =
        cpus_in_use(snapshot, a->uid, INT64_MAX) - cpus_in_use(snapshot, b->uid, INT64_MAX);

    if (!lead)
        lead = a->last_turn - b->last_turn;
    return (lead > 0) - (lead < 0);
}

void order_for_backfill(struct snapshot *snapshot)
{
    if (snapshot->line_count > 1)
        qsort_r(snapshot->lines, snapshot->line_count, sizeof(struct line), compare_lines,
                snapshot);
}

void order_note_turn(const struct snapshot *snapshot, struct line *line)
{
    int64_t latest = 0;

    for (size_t i = 0; i < snapshot->line_count; i++)
        latest = MAX(latest, snapshot->lines[i].last_turn);
    line->last_turn = latest + 1;
}
