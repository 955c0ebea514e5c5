#include "queue/policy/obstacle.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/policy/downtime.h"
#include "queue/policy/limits.h"
#include "queue/policy/placement.h"

#include <inttypes.h>
#include <sys/param.h>

static struct obstacle of_downtime(const struct snapshot *snapshot, const struct candidate *job)
{
    const char *reason = "ReqNodeNotAvail, Reserved for maintenance";

    if (snapshot->now >= snapshot->downtime.start)
        return (struct obstacle){reason, text_copy("the machine is in a downtime")};
    return (struct obstacle){reason, text_format("%s the downtime at %s",
                                                 job->span ? "its time limit would cross"
                                                           : "with no sure end, it could cross",
                                                 clock_format(snapshot->downtime.start).text)};
}

static struct obstacle of_limit(const struct snapshot *snapshot, const struct candidate *job,
                                const struct user_limits *left, enum supply_kind kind)
{
    static const char *const reasons[SUPPLY_KINDS] = {[CPUS] = "QOSMaxCpuPerUserLimit",
                                                      [MEMORY] = "QOSMaxMemoryPerUser",
                                                      [GPUS] = "QOSMaxGRESPerUser"};
    int64_t most = snapshot->limits.amounts.of[kind];
    AUTO_FREE char *needed = amounts_describe(kind, job->share.of[kind]);
    AUTO_FREE char *held = amounts_describe(kind, most - left->amounts.of[kind]);
    AUTO_FREE char *limit = amounts_describe(kind, most);

    return (struct obstacle){
        reasons[kind],
        text_format("it needs %s, its user has %s, and the limit is %s", needed, held, limit)};
}

/* Who has some of it, for nobody knows how long. */
static char *describe_keepers(const struct snapshot *snapshot, enum supply_kind kind)
{
    AUTO_FREE char *kept = amounts_describe(kind, snapshot->suspended.of[kind]);

    if (snapshot->outside.of[kind] && kind == GPUS)
        return text_copy(" (some are in use outside the queue)");
    return snapshot->suspended.of[kind] ? text_format(" (suspended jobs keep %s)", kept)
                                        : text_copy("");
}

static char *describe_shortage(const struct snapshot *snapshot, const struct candidate *job,
                               struct amounts room)
{
    AUTO_STRINGS struct strings parts = {0};

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
        if (!job->share.of[kind] || job->share.of[kind] <= room.of[kind])
            continue;

        AUTO_FREE char *lack = amounts_describe(kind, job->share.of[kind] - MAX(room.of[kind], 0));
        AUTO_FREE char *keepers = describe_keepers(snapshot, kind);

        strings_add(&parts, text_format("%s%s", lack, keepers));
    }
    if (!parts.count)
        return text_copy("too few GPUs of its type are free");

    AUTO_FREE char *list = strings_join(&parts, " and ");

    return text_format("it lacks %s", list);
}

static char *describe_competition(const struct snapshot *snapshot, const struct candidate *job)
{
    enum holders holders = job->is_preemptible ? ALL_HOLDERS : FIRM_HOLDERS;
    struct amounts room = snapshot_room(snapshot, holders);

    if (!placement_fit(job, room, NULL))
        return describe_shortage(snapshot, job, room);
    if (!placement_fit(job, snapshot_room_for(snapshot, job, holders, AT_PRESENT), NULL))
        return text_copy(job->keeps_others_out ? "it waits for other users' jobs to end"
                                               : "another user's job keeps others out");
    if (snapshot->reserved.id && snapshot->reserved.id != job->id)
        return text_format("what is free is kept for job %" PRId64, snapshot->reserved.id);
    if (!placement_fit(job, snapshot_room_for(snapshot, job, ALL_HOLDERS, AT_PRESENT), NULL))
        return text_copy("preemptible jobs are making way for it");
    return text_copy("an earlier job of its user's goes first");
}

struct obstacle obstacle_of(const struct snapshot *snapshot, const struct candidate *job)
{
    struct user_limits left = limits_left(snapshot, job->uid);
    bool is_first = !snapshot->reserved.id || snapshot->reserved.id == job->id;

    left.apply &= !job->is_preemptible;

    int exceeded = limits_exceeded_by(&left, job->share);

    if (!downtime_allows(snapshot->downtime, snapshot->now, latest_end(snapshot->now, job->span)))
        return of_downtime(snapshot, job);
    if (left.apply && left.jobs <= 0)
        return (struct obstacle){
            "QOSMaxJobsPerUserLimit",
            text_format("its user may run no more jobs than %" PRId64, snapshot->limits.jobs)};
    if (exceeded >= 0)
        return of_limit(snapshot, job, &left, (enum supply_kind)exceeded);
    return (struct obstacle){is_first ? "Resources" : "Priority",
                             describe_competition(snapshot, job)};
}
