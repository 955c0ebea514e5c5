/* How much of the machine a user has had of late, with older use fading by a half-life. */
#pragma once

#include "queue/model/past_use.h"

/* Adds a share that was held from one time to a later one. */
void fair_share_add(struct past_use *use, struct amounts share, int64_t from, int64_t until,
                    int64_t half_life);
/* Of each thing, the part of the machine: 1 for a user who has always had it all. */
void fair_share_parts(struct past_use use, struct amounts capacity, int64_t now, int64_t half_life,
                      double parts[SUPPLY_KINDS]);
