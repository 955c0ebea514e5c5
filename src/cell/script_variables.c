#include "cell/script_variables.h"

#include "base/items.h"
#include "base/memory.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/namespace/namespace.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CONF_KEY "slurm_conf"
#define VARIABLE_KEY "slurm.variable"

void script_variables_add(struct strings *annotations, const char *setting)
{
    items_add(annotations, VARIABLE_KEY, setting);
}

void script_variables_remember(struct cell *cell)
{
    if (!items_text(&cell->annotations, CONF_KEY, NULL))
        items_add(&cell->annotations, CONF_KEY, getenv("SLURM_CONF"));
}

void script_variables_set(const struct cell *cell)
{
    AUTO_FREE char *user = user_name(&cell->user);
    AUTO_FREE char *scratch = scratch_path(cell);
    AUTO_FREE char *namespace = namespace_path(cell);
    AUTO_FREE char *uid = text_format("%" PRId64, cell->user.uid);
    AUTO_FREE char *gid = text_format("%" PRId64, cell->user.gid);
    const char *const variables[][2] = {
        {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
        {"JOBCELL_ID", cell->id},
        {"JOBCELL_GPUS", cell->slots.gpus},
        {"JOBCELL_TRIAL", cell->life.is_trial ? "1" : NULL},
        {"SLURM_JOB_ID", cell->id},
        {"SLURM_JOB_UID", uid},
        {"SLURM_JOB_GID", gid},
        {"SLURM_JOB_USER", user},
        {"SLURM_JOB_WORK_DIR", cell->start_dir},
        {"SLURM_CONF", items_text(&cell->annotations, CONF_KEY, "/etc/slurm/slurm.conf")},
        {"SLURMD_NODENAME", cell->node},
        {"SLURM_JOB_MOUNTPOINT_SRC", scratch},
        {"SLURM_NS", namespace},
        {members_mark(cell, ASIDE), cell->name},
    };

    clearenv();
    for (size_t i = 0; i < LENGTH(variables); i++)
        if (variables[i][0] && variables[i][1])
            setenv(variables[i][0], variables[i][1], 1);
    STRINGS_EACH (annotation, &cell->annotations)
        if (text_after(annotation, VARIABLE_KEY "="))
            putenv(annotation + strlen(VARIABLE_KEY "="));
}
