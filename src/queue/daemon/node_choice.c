#include "queue/daemon/node_choice.h"

#include "queue/model/features.h"

#include <sys/param.h>

static int check_constraint(const char *features, const char *constraint)
{
    int holds = features && constraint ? features_satisfy(features, constraint) : 1;

    if (holds == 0)
        error_set(0, "this machine has %.200s", features);
    return holds > 0 ? 0 : fail_in("Invalid feature specification '%.80s'", constraint);
}

int node_choice_settle(const struct daemon *daemon, struct spec *spec)
{
    const struct machine *machine = &daemon->machine;

    if (spec->whole_node && !spec->gpu_type)
        spec->request.gpus = MAX(spec->request.gpus, machine->capacity.of[GPUS]);
    /* Where memory is neither enforced nor counted, every job may have all of it. */
    if (spec->all_memory && (machine->enforces_memory || daemon->config->unenforced_memory))
        spec->request.limits.memory = machine->capacity.of[MEMORY];
    return check_constraint(daemon->config->features, spec->constraint);
}
