/* The slurmstepd processes that earlier sweeps have found idle: STATE/.steps-NODE. They may have no
 * cell any more. If it is lost, the watch on them only begins again. */
#pragma once

#include "config/config.h"
#include "linux/process.h"

struct suspect {
    struct process_ref process;
    int64_t pulse;
    int64_t since; /* clock_now */
    bool is_documented;
};

/* Both lists are of items (base/items.h). */
struct strings suspects_read(const struct config *config);
void suspects_write(const struct config *config, const struct strings *suspects);

/* What is known of it with this pulse, or else a suspect as of now. */
struct suspect suspects_find(const struct strings *suspects, struct process_ref process,
                             int64_t pulse);
void suspects_add(struct strings *suspects, const struct suspect *suspect);
