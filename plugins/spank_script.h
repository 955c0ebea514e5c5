/* What a batch step can tell of its job's stage-outs. Slurm says little: --export drops the
 * options, --export-file the environment too, and no part of a heterogeneous job hears of the
 * options of a later one. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>
#include <stdint.h>

struct script {
    bool has_stage_out;   /* for certain */
    bool has_other_parts; /* of a heterogeneous job, and they may have one */
};

/* In sbatch, before it takes the environment for the job's first part. */
void spank_script_look_ahead(void);
/* On the node, before the script starts. */
struct script spank_script_examine(spank_t spank);
/* After it has ended: whether the helper may have anything to deliver. */
bool spank_script_may_have_results(const struct script *script, uint32_t job);
