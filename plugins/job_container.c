/* JobContainerType=job_container/jobcell_tmpfs. With "tmpfs" in the name, Slurm insists on
 * PrologFlags=Contain, and writes the X11 authority file inside the cell. A release looks up only
 * the functions that it has. */
#include "plugins/container.h"
#include "plugins/node.h"

#include <slurm/slurm_version.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORTED const char plugin_name[] = "jobcell";
EXPORTED const char plugin_type[] = "job_container/jobcell_tmpfs";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

EXPORTED int init(void)
{
    node_identify();
    return 0;
}

EXPORTED int container_p_restore(const char *spool, bool recover)
{
    (void)spool, (void)recover;
    return container_restore();
}

/* The configuration is read afresh for each job, so slurmd has none to read again or to send. */
EXPORTED void container_p_reconfig(void)
{
}

EXPORTED int container_p_send_stepd(int fd)
{
    (void)fd;
    return 0;
}

EXPORTED int container_p_recv_stepd(int fd)
{
    (void)fd;
    return 0;
}

/* This comes before the SPANK prolog, which knows the job's options and so must go first. */
EXPORTED int container_p_create(uint32_t job, uid_t user)
{
    (void)job, (void)user;
    return 0;
}

#ifdef SLURM_CREATE_HAS_USER
EXPORTED int container_p_stepd_create(uint32_t job, uid_t user)
{
    return container_begin(job, user, NULL);
}
#else
EXPORTED int container_p_stepd_create(uint32_t job, void *record)
{
    return container_begin(job, NO_USER, record);
}
#endif

/* The cell has found the job's cgroup by itself. */
EXPORTED int container_p_add_cont(uint32_t job, uint64_t container)
{
    (void)job, (void)container;
    return 0;
}

#ifdef SLURM_JOINS_STEPD
EXPORTED int container_p_join(slurm_step_id_t *id, uid_t user, bool for_stepd)
{
    return container_join(id->job_id, user, for_stepd);
}
#else
EXPORTED int container_p_join(uint32_t job, uid_t user)
{
    return container_join(job, user, false);
}
#endif

EXPORTED int container_p_join_external(uint32_t job)
{
    const int *namespaces = container_lend(job);

    if (!namespaces)
        return -1;
    return namespaces[0] < 0 ? 0 : namespaces[0];
}

EXPORTED int container_p_stepd_delete(uint32_t job)
{
    container_take_back();
#ifdef SLURM_SLURMD_ENDS_JOB
    /* Other steps may still be running, and that call comes after the last of them. */
    (void)job;
    return 0;
#else
    return container_end(job);
#endif
}

EXPORTED int container_p_delete(uint32_t job)
{
    return container_end(job);
}
