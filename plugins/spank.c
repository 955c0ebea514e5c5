/* The SPANK plugin on a node: it gives each job its cell, alone or beside the other plugin. */
#include "base/items.h"
#include "base/memory.h"
#include "base/text.h"
#include "plugins/helper.h"
#include "plugins/node.h"
#include "plugins/spank_options.h"
#include "plugins/spank_results.h"
#include "slurm/protocol.h"

#include <fcntl.h>
#include <sched.h>
#include <slurm/slurm_version.h>
#include <stdlib.h>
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

/* The job that this srun has made, if it is no step of another. */
static struct {
    uint32_t job;
    uint32_t nodes;
} submitted;

HOOK(local_user_init)
{
    if (spank_options_made_job()) {
        spank_get_item(spank, S_JOB_ID, &submitted.job);
        spank_get_item(spank, S_JOB_NNODES, &submitted.nodes);
    }
    return 0;
}

/* salloc sets this in its own environment. sbatch has it only from a job that it runs in. */
static uint32_t job_of_salloc(void)
{
    const char *id = getenv("SLURM_JOB_ID");

    return id && text_equal(program_invocation_short_name, "salloc")
               ? (uint32_t)strtoul(id, NULL, 10)
               : 0;
}

HOOK(job_prolog)
{
    struct call call = {.verb = "start"};

    node_identify();
    return prepare(spank, &call) < 0 ? -1 : helper_call(&call);
}

/* What the names of its files are made of. */
static struct strings variables_of_task(spank_t spank)
{
    struct strings variables = {0};
    char name[1024] = "";
    uint32_t array = 0;
    uint32_t task = NOT_A_TASK;
    uint32_t restarts = 0;

    spank_getenv(spank, "SLURM_JOB_NAME", name, sizeof name);
    spank_get_item(spank, S_JOB_ARRAY_ID, &array);
    spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &task);
    spank_get_item(spank, S_SLURM_RESTART_COUNT, &restarts);
    items_add(&variables, "SLURM_JOB_NAME", name);
    items_add_number(&variables, "SLURM_JOB_RESTART_COUNT", restarts);
    if (task != NOT_A_TASK) {
        items_add_number(&variables, "SLURM_ARRAY_JOB_ID", array);
        items_add_number(&variables, "SLURM_ARRAY_TASK_ID", task);
    }
    return variables;
}

/* Slurm returns to the job's working directory afterwards, with the user's rights. */
HOOK(task_init_privileged)
{
    AUTO_STRINGS struct strings variables = variables_of_task(spank);
    struct call call = {.stepd = node_stepd(), .variables = variables};
    int served = prepare(spank, &call) < 0 ? -1 : spank_results_serve(spank, &call);

    call.verb = served ? "join" : "task";
    return served < 0 ? -1 : helper_join(&call);
}

/* srun hears of the last task's end only after this. */
HOOK(task_exit)
{
    struct call call = {.stepd = node_stepd()};

    if (spank_results_note_exit(spank) && spank_options_stage_out() && prepare(spank, &call) == 0)
        spank_results_deliver(&call, "step");
    return 0;
}

/* In srun and salloc, the job is over by now. After a batch script, what it left running is gone,
 * and the controller has not heard yet. */
HOOK(exit)
{
    struct call call = {.stepd = node_stepd()};

    if (!spank_options_stage_out())
        return 0;
    if (spank_context() != S_CTX_REMOTE && submitted.job)
        spank_results_await(submitted.job, submitted.nodes == 1);
    else if (spank_context() == S_CTX_ALLOCATOR && job_of_salloc())
        spank_results_await(job_of_salloc(), false);
    else if (spank_context() == S_CTX_REMOTE && spank_results_is_script(spank) &&
             prepare(spank, &call) == 0)
        spank_results_deliver(&call, "script");
    return 0;
}

/* A failure would drain the node. A cell that stays stuck does that itself, and can undo it. */
HOOK(job_epilog)
{
    struct call call = {.verb = "finish"};

    node_identify();
    if (prepare(spank, &call) == 0 && helper_ask(&call, NULL) == MESSAGE_UNDELIVERED)
        spank_results_fail_job(call.job);
    return 0;
}
