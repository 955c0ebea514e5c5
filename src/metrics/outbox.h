/* Points on their way to InfluxDB. Sending never holds up the caller, and while the server is away
 * the newest 8 MiB are kept. */
#pragma once

#include "base/text.h"
#include "metrics/worker.h"

struct outbox {
    struct strings batches; /* oldest first */
    int64_t bytes;
    int64_t dropped; /* bytes */
    int64_t pause;   /* 0 while all is well */
    int64_t next_try;
    struct worker worker;
};

/* Takes whole lines. */
void outbox_add(struct outbox *outbox, char *points);
/* Sends what it can by the deadline. A request that is under way then goes on. */
void outbox_send(struct outbox *outbox, int64_t deadline);
