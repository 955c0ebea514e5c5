/* JobContainerType=job_container/jobcell_tmpfs, for Slurm 22.05. With "tmpfs" in the name, Slurm
 * insists on PrologFlags=Contain, and writes the X11 authority file inside the cell. */
#include "base/memory.h"
#include "plugins/helper.h"
#include "plugins/node.h"

#include <slurm/slurm_version.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORTED const char plugin_name[] = "jobcell";
EXPORTED const char plugin_type[] = "job_container/jobcell_tmpfs";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* The extern slurmstepd sends this to pam_slurm_adopt, and expects us to own it. */
static int lent_namespace = -1;

EXPORTED int init(void)
{
    node_identify();
    return 0;
}

EXPORTED int container_p_restore(const char *spool, bool recover)
{
    (void)spool, (void)recover;
    return helper_call(&(struct call){"restore", 0, NO_USER});
}

/* The configuration is read afresh for each job. */
EXPORTED void container_p_reconfig(void)
{
}

/* This comes before the SPANK prolog, which knows the job's options and so must go first. */
EXPORTED int container_p_create(uint32_t job, uid_t user)
{
    (void)job, (void)user;
    return 0;
}

EXPORTED int container_p_stepd_create(uint32_t job, uid_t user)
{
    return helper_call(&(struct call){"start", job, user, node_stepd()});
}

/* The cell has found the job's cgroup by itself. */
EXPORTED int container_p_add_cont(uint32_t job, uint64_t container)
{
    (void)job, (void)container;
    return 0;
}

EXPORTED int container_p_join(uint32_t job, uid_t user)
{
    return job ? helper_join(&(struct call){"join", job, user, node_stepd()}) : 0;
}

EXPORTED int container_p_join_external(uint32_t job)
{
    close_fd(&lent_namespace);
    if (helper_open(&(struct call){"join", job, NO_USER, node_stepd()}, &lent_namespace) < 0)
        return -1;
    return lent_namespace < 0 ? 0 : lent_namespace;
}

/* Other steps may still be running. slurmd's call comes after the last of them. */
EXPORTED int container_p_stepd_delete(uint32_t job)
{
    (void)job;
    close_fd(&lent_namespace);
    return 0;
}

EXPORTED int container_p_delete(uint32_t job)
{
    return helper_call(&(struct call){"finish", job, NO_USER});
}
