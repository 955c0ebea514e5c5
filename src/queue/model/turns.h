/* What the policy keeps from one round to the next: see policy/snapshot.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of one user's line. */
struct standing {
    int64_t uid;
    bool is_preemptible;
    int64_t last_turn;
    int64_t waiting_since;
};

struct turns {
    struct standing *standings;
    size_t count;
    int64_t reserved; /* a job, or 0 */
    bool is_promised;
    int64_t blocked_since;
};
