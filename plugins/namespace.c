/* NamespaceType=namespace/jobcell_tmpfs. Slurm names the job only by slurmstepd's private record,
 * which is in no installed header, and so is never read. */
#include "plugins/container.h"
#include "plugins/node.h"

#include <linux/nsfs.h>
#include <slurm/slurm_version.h>
#include <slurm/spank.h>
#include <sys/ioctl.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORTED const char plugin_name[] = "jobcell";
EXPORTED const char plugin_type[] = "namespace/jobcell_tmpfs";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* In the extern slurmstepd. */
static uint32_t our_job;

EXPORTED int init(void)
{
    node_identify();
    return 0;
}

EXPORTED void fini(void)
{
}

EXPORTED int namespace_p_restore(const char *spool, bool recover)
{
    (void)spool, (void)recover;
    return container_restore();
}

EXPORTED int namespace_p_stepd_create(void *record)
{
    our_job = node_stepds_job();
    if (our_job)
        return container_begin(our_job, NO_USER, record);
    slurm_error("jobcell: this slurmstepd has no socket that names its job");
    return -1;
}

EXPORTED int namespace_p_join(slurm_step_id_t *id, uid_t user, bool for_stepd)
{
    return container_join(id->job_id, user, for_stepd);
}

EXPORTED int namespace_p_join_external(slurm_step_id_t *id, list_t *list)
{
    static ns_fd_map_t entries[MOST_FDS];
    const int *namespaces = container_lend(id->job_id);

    for (size_t i = 0; namespaces && i < MOST_FDS && namespaces[i] >= 0; i++) {
        entries[i] =
            (ns_fd_map_t){.type = ioctl(namespaces[i], NS_GET_NSTYPE), .fd = namespaces[i]};
        slurm_list_append(list, &entries[i]);
    }
    return namespaces ? slurm_list_count(list) : -1;
}

/* One release passes the step's id, and another the record. */
EXPORTED int namespace_p_stepd_delete(void *either)
{
    (void)either;
    container_take_back();
    return our_job ? container_end(our_job) : 0;
}

/* The configuration is read afresh for each job, so slurmd has none to send. */
EXPORTED int namespace_p_send_stepd(int fd)
{
    (void)fd;
    return 0;
}

EXPORTED int namespace_p_recv_stepd(int fd)
{
    (void)fd;
    return 0;
}

/* There is no user namespace, so slurmstepd needs no token for its device filter. */
EXPORTED bool namespace_p_can_bpf(void *record)
{
    (void)record;
    return true;
}

EXPORTED int namespace_p_setup_bpf_token(void *record)
{
    (void)record;
    return 0;
}
