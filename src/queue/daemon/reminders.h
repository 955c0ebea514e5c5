/* What a running job is told as its time runs out: the signal of --signal, and mail. */
#pragma once

#include "queue/daemon/daemon.h"

/* Within a transaction: sends what is due. Returns the clock_now of the next, or NEVER. */
int64_t reminders_attend(const struct daemon *daemon, struct run *run);
