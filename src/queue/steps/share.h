/* A step's share of its job, by Slurm's rules. These are pure functions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct portion {
    int64_t cpus;
    int64_t memory; /* 0 for no limit */
    int64_t gpus;
};

/* What srun's options ask for. A negative number was not given. */
struct step_demand {
    struct portion portion;
    int64_t memory_per_cpu;
    bool is_exact; /* or else it has all of the job's CPUs */
    bool overlaps;
};

struct step_share {
    struct portion given;
    struct portion claimed; /* what no other step may claim meanwhile */
};

/* Fails, in Slurm's words, for a step that its job could never hold. */
int step_share_for(const struct step_demand *demand, struct portion job, struct step_share *share);
/* `taken` is the sum of what the running steps have claimed. */
bool step_share_fits(const struct step_share *share, struct portion taken, struct portion job);
