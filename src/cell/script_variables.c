#include "cell/script_variables.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "resource/cgroup/cgroup.h"
#include "resource/members/members.h"
#include "resource/namespace/namespace.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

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

void script_variables_tell_outcome(const struct account *account)
{
    if (account->outcome)
        setenv("JOBCELL_OUTCOME", account->outcome, 1);
    else
        unsetenv("JOBCELL_OUTCOME");
    if (account->exit_code)
        setenv("JOBCELL_EXIT_CODE", account->exit_code, 1);
    else
        unsetenv("JOBCELL_EXIT_CODE");
}

/* As waitpid gives it, and as CODE:SIGNAL. */
static void tell_exit_status(const struct account *account)
{
    int status = (int)(number_read(account->exit_code, NULL) & 0xff);
    bool was_killed = status > 128 && !text_equal(account->outcome, "exited");
    int code = was_killed ? 0 : status;
    int signal = was_killed ? status - 128 : 0;
    AUTO_FREE char *packed = text_format("%d", W_EXITCODE(code, signal));
    AUTO_FREE char *pair = text_format("%d:%d", code, signal);

    setenv("SLURM_JOB_EXIT_CODE", packed, 1);
    setenv("SLURM_JOB_EXIT_CODE2", pair, 1);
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
    script_variables_tell_outcome(&cell->account);
    if (cell->account.exit_code)
        tell_exit_status(&cell->account);
    STRINGS_EACH (annotation, &cell->annotations)
        if (text_after(annotation, VARIABLE_KEY "="))
            putenv(annotation + strlen(VARIABLE_KEY "="));
}
