#include "queue/policy/limits.h"

#include "config/tres.h"

struct user_limits limits_of_config(const struct config *config)
{
    struct tres tres;

    /* The config has been checked. */
    tres_parse(config->tres_per_user, &tres);
    return (struct user_limits){
        .apply = config->jobs_per_user || config->tres_per_user,
        .jobs = config->jobs_per_user ? config->jobs_per_user : INT64_MAX,
        .amounts = {{tres.cpus, tres.memory, tres.gpus, INT64_MAX}},
    };
}

int limits_exceeded_by(const struct user_limits *limits, struct amounts share)
{
    for (enum supply_kind kind = 0; limits->apply && kind < SUPPLY_KINDS; kind++)
        if (share.of[kind] && share.of[kind] > limits->amounts.of[kind])
            return (int)kind;
    return -1;
}

void limits_take(struct user_limits *left, struct amounts share)
{
    left->jobs--;
    amounts_take(&left->amounts, share);
}

struct user_limits limits_left(const struct snapshot *snapshot, int64_t uid)
{
    struct user_limits left = snapshot->limits;

    EACH_BOOKING (booking, snapshot)
        if (left.apply && booking->uid == uid && !booking->is_preemptible)
            limits_take(&left, booking->share);
    return left;
}

bool limits_admit(struct user_limits *left, const struct snapshot *snapshot,
                  const struct candidate *job)
{
    if (!left->apply || job->is_preemptible)
        return true;
    /* The limits have been lowered since it was submitted. */
    if (limits_exceeded_by(&snapshot->limits, job->share) >= 0)
        return false;

    bool fits = left->jobs > 0;

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
        if (job->share.of[kind] && job->share.of[kind] > left->amounts.of[kind]) {
            left->amounts.of[kind] = 0;
            fits = false;
        }
    }
    return fits;
}
