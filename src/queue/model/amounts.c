#include "queue/model/amounts.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <sys/param.h>

void amounts_add(struct amounts *to, struct amounts share)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        to->of[kind] += share.of[kind];
    for (int type = 0; type < MOST_GPU_TYPES; type++)
        to->gpus_of_type[type] += share.gpus_of_type[type];
}

void amounts_take(struct amounts *from, struct amounts share)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        from->of[kind] -= share.of[kind];
    for (int type = 0; type < MOST_GPU_TYPES; type++)
        from->gpus_of_type[type] -= share.gpus_of_type[type];
}

bool amounts_fit(struct amounts share, struct amounts room)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        if (share.of[kind] && share.of[kind] > room.of[kind])
            return false;
    return true;
}

int64_t amounts_untyped_gpus(struct amounts amounts)
{
    int64_t count = amounts.of[GPUS];

    for (int type = 0; type < MOST_GPU_TYPES; type++)
        count -= amounts.gpus_of_type[type];
    return count;
}

struct amounts amounts_least(struct amounts a, struct amounts b)
{
    struct amounts least = {0};
    int64_t gpus = MIN(amounts_untyped_gpus(a), amounts_untyped_gpus(b));

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        least.of[kind] = MIN(a.of[kind], b.of[kind]);
    for (int type = 0; type < MOST_GPU_TYPES; type++) {
        least.gpus_of_type[type] = MIN(a.gpus_of_type[type], b.gpus_of_type[type]);
        gpus += least.gpus_of_type[type];
    }
    least.of[GPUS] = gpus;
    return least;
}

char *amounts_describe(enum supply_kind kind, int64_t amount)
{
    static const char *const names[] = {"CPU", "memory", "GPU", "scratch"};

    if (kind == CPUS || kind == GPUS)
        return text_format("%" PRId64 " %s%s", amount, names[kind], amount == 1 ? "" : "s");
    return text_format("%s of %s", size_format(amount).text, names[kind]);
}
