#include "queue/steps/share.h"

#include "base/error.h"

#include <sys/param.h>

static int64_t memory_for(const struct step_demand *demand, int64_t cpus)
{
    int64_t memory = demand->portion.memory;

    if (demand->memory_per_cpu > 0 && __builtin_mul_overflow(demand->memory_per_cpu, cpus, &memory))
        return INT64_MAX;
    return MAX(memory, 0);
}

int step_share_for(const struct step_demand *demand, struct portion job, struct step_share *share)
{
    struct portion *given = &share->given;

    given->cpus = demand->is_exact ? MAX(demand->portion.cpus, 1) : job.cpus;
    given->memory = memory_for(demand, given->cpus);
    given->gpus = demand->portion.gpus < 0 ? job.gpus : demand->portion.gpus;
    if (demand->portion.cpus > job.cpus)
        return fail("More processors requested than permitted");
    if (job.memory && given->memory > job.memory)
        return fail("Memory required by task is not available");
    if (given->gpus > job.gpus)
        return fail("Invalid generic resource (gres) specification");
    share->claimed = demand->overlaps ? (struct portion){0} : *given;
    /* A job without a limit has no memory to divide. */
    if (!job.memory)
        share->claimed.memory = 0;
    return 0;
}

bool step_share_fits(const struct step_share *share, struct portion taken, struct portion job)
{
    return taken.cpus + share->claimed.cpus <= job.cpus &&
           taken.memory + share->claimed.memory <= job.memory &&
           taken.gpus + share->claimed.gpus <= job.gpus;
}
