#include "queue/policy/downtime.h"

bool downtime_allows(struct downtime downtime, int64_t now, int64_t end)
{
    return now >= downtime.end || end <= downtime.start;
}
