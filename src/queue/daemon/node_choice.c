#include "queue/daemon/node_choice.h"

#include "queue/model/features.h"
#include "queue/model/gpu_type.h"

#include <sys/param.h>

static int check_constraint(const char *features, const char *constraint)
{
    int holds = features && constraint ? features_satisfy(features, constraint) : 1;

    if (holds == 0)
        error_set(0, "this machine has %.200s", features);
    return holds > 0 ? 0 : fail_in("Invalid feature specification '%.80s'", constraint);
}

/* `type` is NULL for any. */
static int64_t count_gpus(const struct machine *machine, const char *type)
{
    gpu_type_set types = gpu_types_matching(&machine->gpu_types, type);
    int64_t count = 0;

    if (types == ANY_GPU_TYPE)
        return machine->capacity.of[GPUS];
    for (int each = 0; each < MOST_GPU_TYPES; each++)
        if (types & (1U << each))
            count += machine->capacity.gpus_of_type[each];
    return count;
}

int node_choice_settle(const struct daemon *daemon, struct spec *spec)
{
    const struct machine *machine = &daemon->machine;

    if (spec->whole_node)
        spec->request.gpus = MAX(spec->request.gpus, count_gpus(machine, spec->gpu_type));
    /* Where memory is neither enforced nor counted, every job may have all of it. */
    if (spec->all_memory && (machine->enforces_memory || daemon->config->unenforced_memory))
        spec->request.limits.memory = machine->capacity.of[MEMORY];
    return check_constraint(daemon->config->features, spec->constraint);
}
