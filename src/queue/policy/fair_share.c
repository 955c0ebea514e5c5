#include "queue/policy/fair_share.h"

#include <math.h>
#include <sys/param.h>

/* What is left of something after a while. */
static double faded(int64_t age, int64_t half_life)
{
    return exp2(-(double)MAX(age, 0) / (double)half_life);
}

/* What all of the past adds up to. */
static double whole_past(int64_t half_life)
{
    return (double)half_life / M_LN2;
}

void fair_share_add(struct past_use *use, struct amounts share, int64_t from, int64_t until,
                    int64_t half_life)
{
    int64_t latest = MAX(use->time, until);
    double weight = whole_past(half_life) *
                    (faded(latest - until, half_life) - faded(latest - from, half_life));

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        use->of[kind] =
            use->of[kind] * faded(latest - use->time, half_life) + (double)share.of[kind] * weight;
    use->time = latest;
}

void fair_share_parts(struct past_use use, struct amounts capacity, int64_t now, int64_t half_life,
                      double parts[SUPPLY_KINDS])
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
        double whole = (double)capacity.of[kind] * whole_past(half_life);

        /* The machine may have been larger, or the half-life longer. */
        parts[kind] =
            whole > 0 ? MIN(use.of[kind] * faded(now - use.time, half_life) / whole, 1) : 0;
    }
}
