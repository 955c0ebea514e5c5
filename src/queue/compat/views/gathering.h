/* Makes one row of an array's pending tasks that are alike, such as 12_[3-9%2]. It is the first
 * one's, with the indexes as the item `gathered`. All other jobs pass through. */
#pragma once

#include "queue/client/client.h"
#include "queue/model/ids.h"

struct gathering {
    job_visitor *visit;
    void *context;
    bool spares_lone_task; /* it stays 12_3, and does not become 12_[3] */

    struct strings first;
    struct ids indexes;
};

/* A job_visitor, whose context is the gathering. */
void gathering_add(const struct strings *job, void *context);
/* Call this after the last job. */
void gathering_flush(struct gathering *gathering);
