/* The SPANK plugin on a node: it gives each job its cell, alone or beside the other plugin. */
#include "base/memory.h"
#include "base/text.h"
#include "plugins/helper.h"
#include "plugins/node.h"
#include "plugins/spank_options.h"

#include <fcntl.h>
#include <sched.h>
#include <slurm/slurm_version.h>
#include <sys/stat.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORTED const char plugin_name[] = "jobcell";
EXPORTED const char plugin_type[] = "spank";
EXPORTED const unsigned plugin_version = SLURM_VERSION_NUMBER;
EXPORTED const unsigned spank_plugin_version = 1;

/* Every hook has the same arguments, and ours take none from plugstack.conf. */
#define HOOK(name)                                                                                 \
    EXPORTED int slurm_spank_##name(spank_t spank, __attribute__((unused)) int count,              \
                                    __attribute__((unused)) char **arguments)

/* The other plugin may have put this process in the cell, where jobcell cannot work. Our parent is
 * one of Slurm's daemons, which stay on the host. */
static int return_to_host(const char *kind, int type)
{
    AUTO_FREE char *own = text_format("/proc/self/ns/%s", kind);
    AUTO_FREE char *parents = text_format("/proc/%d/ns/%s", getppid(), kind);
    AUTO_CLOSE int host = open(parents, O_RDONLY | O_CLOEXEC);
    struct stat ours;
    struct stat theirs;

    if (host < 0 || stat(own, &ours) < 0 || fstat(host, &theirs) < 0 ||
        (ours.st_ino != theirs.st_ino && setns(host, type) < 0)) {
        slurm_error("jobcell: cannot reach the host's %s namespace: %m", kind);
        return -1;
    }
    return 0;
}

static int prepare(spank_t spank, struct call *call)
{
    if (spank_get_item(spank, S_JOB_ID, &call->job) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &call->user) != ESPANK_SUCCESS) {
        slurm_error("jobcell: Slurm does not say which job this is");
        return -1;
    }
    return return_to_host("mnt", CLONE_NEWNS) < 0 ? -1 : return_to_host("ipc", CLONE_NEWIPC);
}

HOOK(init)
{
    if (spank_context() == S_CTX_REMOTE)
        node_identify();
    return spank_options_register(spank);
}

HOOK(init_post_opt)
{
    return spank_options_send(spank);
}

HOOK(job_prolog)
{
    struct call call = {.verb = "start"};

    node_identify();
    return prepare(spank, &call) < 0 ? -1 : helper_call(&call);
}

/* Slurm returns to the job's working directory afterwards, with the user's rights. */
HOOK(task_init_privileged)
{
    struct call call = {.verb = "task", .stepd = node_stepd()};

    return prepare(spank, &call) < 0 ? -1 : helper_join(&call);
}

/* A failure would drain the node. A cell that stays stuck does that itself, and can undo it. */
HOOK(job_epilog)
{
    struct call call = {.verb = "finish"};

    node_identify();
    if (prepare(spank, &call) == 0)
        helper_call(&call);
    return 0;
}
