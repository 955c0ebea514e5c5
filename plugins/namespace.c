/* NamespaceType=namespace/jobcell_tmpfs, for Slurm 26.05. It needs Slurm's internal headers. */
#include "config.h"

#include "src/interfaces/namespace.h"

#include "plugins/helper.h"
#include "plugins/node.h"

#include <sched.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORTED const char plugin_name[] = "jobcell";
EXPORTED const char plugin_type[] = "namespace/jobcell_tmpfs";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* The extern slurmstepd sends this to pam_slurm_adopt, and expects us to own it. */
static ns_fd_map_t lent = {.type = CLONE_NEWNS, .fd = -1};

static void take_back_namespace(void)
{
    if (lent.fd >= 0)
        close(lent.fd);
    lent.fd = -1;
}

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
    return helper_call(&(struct call){"restore", 0, NO_USER});
}

EXPORTED int namespace_p_stepd_create(stepd_step_rec_t *record)
{
    return helper_call(
        &(struct call){"start", record->step_id.job_id, record->uid, node_stepd(), record->cwd});
}

/* `for_stepd` offers to put a whole slurmstepd inside, as EntireStepInNS does. */
EXPORTED int namespace_p_join(slurm_step_id_t *id, uid_t user, bool for_stepd)
{
    return id->job_id && !for_stepd
               ? helper_join(&(struct call){"join", id->job_id, user, node_stepd()})
               : 0;
}

EXPORTED int namespace_p_join_external(slurm_step_id_t *id, list_t *namespaces)
{
    take_back_namespace();
    if (helper_open(&(struct call){"join", id->job_id, NO_USER, node_stepd()}, &lent.fd) < 0)
        return -1;
    if (lent.fd >= 0)
        list_append(namespaces, &lent);
    return list_count(namespaces);
}

EXPORTED int namespace_p_stepd_delete(stepd_step_rec_t *record)
{
    take_back_namespace();
    return helper_call(&(struct call){"finish", record->step_id.job_id, NO_USER, node_stepd()});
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
EXPORTED bool namespace_p_can_bpf(stepd_step_rec_t *record)
{
    (void)record;
    return true;
}

EXPORTED int namespace_p_setup_bpf_token(stepd_step_rec_t *record)
{
    (void)record;
    return 0;
}
