#include "queue/model/amounts.h"

void amounts_take(struct amounts *from, struct amounts share)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        from->of[kind] -= share.of[kind];
}

bool amounts_fit(struct amounts share, struct amounts room)
{
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        if (share.of[kind] && share.of[kind] > room.of[kind])
            return false;
    return true;
}
