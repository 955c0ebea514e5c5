/* Has the jobs sampled, and lets their owners see what is known of their cells. Both are done by
 * jobcell-metrics, so the daemon waits for no driver and reads no history. */
#pragma once

#include "base/text.h"
#include "linux/process.h"
#include "linux/tool.h"

struct daemon;

enum {
    MOST_DISCLOSURES = 64,
    MOST_DISCLOSURES_PER_USER = 8
};

struct figures {
    struct tool_process sampler;
    bool is_sampling;
    int64_t newest_start; /* that the sampler has been told of */
    int64_t next_try;     /* clock_now, after it has failed */
    struct disclosure {
        int64_t uid;
        struct process_ref process;
    } disclosures[MOST_DISCLOSURES];
};

/* Keeps a sampler going for just as long as jobs run. Returns the clock_now of the next call. */
int64_t figures_attend(struct daemon *daemon);
/* For the request `figures`. The answer goes to the attachment: see metrics/disclosure.h. */
int figures_disclose(struct daemon *daemon, int64_t uid, const struct strings *request,
                     int attachment);
void figures_free(struct figures *figures);
