#include "slurm/exemption.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/machine.h"
#include "record/bulletin.h"
#include "slurm/protocol.h"
#include "slurm/stepd.h"

#include <inttypes.h>
#include <stdlib.h>

bool exemption_is_unallocated(const struct slurm_job *job)
{
    return strtoul(job->id, NULL, 10) >= FIRST_UNALLOCATED_ID;
}

void exemption_note_use(const struct config *config)
{
    if (!config_turns_cells_off(config) || !machine_boot_id())
        return;

    AUTO_FREE char *moment = text_format("%s %" PRId64, machine_boot_id(), clock_now());

    bulletin_set(config, BULLETIN_LAST_OFF, moment);
}

static bool began_while_cells_were_off(const struct slurm_job *job, const struct config *config)
{
    AUTO_STRINGS struct strings posted = bulletin_read(config);
    const char *moment = items_text(&posted, BULLETIN_LAST_OFF, NULL);
    const char *time = moment && machine_boot_id() ? text_after(moment, machine_boot_id()) : NULL;
    AUTO_STEPDS struct stepds stepds = {0};

    if (time)
        stepds_find_of_job(config->node, job->id, &stepds);
    for (size_t i = 0; i < stepds.count; i++)
        if (clock_now() - process_age(stepds.items[i].process) <= strtoll(time, NULL, 10))
            return true;
    return false;
}

const char *exemption_of(const struct slurm_job *job, const struct config *config)
{
    if (exemption_is_unallocated(job))
        return "srun --no-allocate gets no cell";
    if (config_turns_cells_off(config))
        return "cells are turned off on this node";
    if (began_while_cells_were_off(job, config))
        return "cells were turned off on this node when the job began";
    return NULL;
}
