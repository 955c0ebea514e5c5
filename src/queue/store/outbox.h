/* Mail that is to be sent, oldest first. It is stored with the event that it tells of. */
#pragma once

#include "base/text.h"

#include <stdint.h>

void outbox_put(const struct strings *items);
/* The oldest. Returns its id, or 0. */
int64_t outbox_next(struct strings *items);
void outbox_drop(int64_t id);
