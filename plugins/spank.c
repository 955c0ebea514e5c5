/* The SPANK plugin on a node: it gives each job its cell, alone or beside the other plugin. */
#include "base/items.h"
#include "base/memory.h"
#include "base/text.h"
#include "plugins/helper.h"
#include "plugins/join.h"
#include "plugins/node.h"
#include "plugins/outcome.h"
#include "plugins/spank_options.h"
#include "plugins/spank_results.h"
#include "slurm/protocol.h"

#include <fcntl.h>
#include <sched.h>
#include <slurm/slurm_version.h>
#include <stdlib.h>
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

/* The slurmstepd's own, opened while it is sure to find them: a cell may have another /proc. */
static int stepds_namespaces[] = {-1, -1};

static void remember_stepds_namespaces(void)
{
    stepds_namespaces[0] = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    stepds_namespaces[1] = open("/proc/self/ns/ipc", O_RDONLY | O_CLOEXEC);
}

/* The other plugin may have put this process in the cell, where jobcell cannot work. */
static int return_to(const int namespaces[2])
{
    if (unshare(CLONE_FS) == 0 && setns(namespaces[0], CLONE_NEWNS) == 0 &&
        setns(namespaces[1], CLONE_NEWIPC) == 0)
        return 0;
    slurm_error("jobcell: cannot return to the namespaces of Slurm's daemon: %m");
    return -1;
}

/* For the prolog and the epilog, whose parent is slurmd. */
static int return_to_parent(void)
{
    AUTO_FREE char *mounts_path = text_format("/proc/%d/ns/mnt", getppid());
    AUTO_FREE char *ipc_path = text_format("/proc/%d/ns/ipc", getppid());
    AUTO_CLOSE int mounts = open(mounts_path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int ipc = open(ipc_path, O_RDONLY | O_CLOEXEC);

    return return_to((const int[]){mounts, ipc});
}

static int leave_cell(void)
{
    if (!node_has_our_container())
        return 0;
    if (spank_context() == S_CTX_JOB_SCRIPT)
        return return_to_parent();
    return getpid() == node_stepd() ? 0 : return_to(stepds_namespaces);
}

static int prepare(spank_t spank, struct call *call)
{
    if (spank_get_item(spank, S_JOB_ID, &call->job) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &call->user) != ESPANK_SUCCESS) {
        slurm_error("jobcell: Slurm does not say which job this is");
        return -1;
    }
    /* Such a task has been in none, and Slurm would not return it to its working directory. */
    return call->job >= FIRST_UNALLOCATED_ID ? 0 : leave_cell();
}

HOOK(init)
{
    if (spank_context() == S_CTX_REMOTE || spank_context() == S_CTX_SLURMD)
        node_identify();
    if (spank_context() == S_CTX_REMOTE && node_has_our_container())
        remember_stepds_namespaces();
    if (spank_context() == S_CTX_SLURMD && !node_has_our_container())
        helper_call(&(struct call){"restore", 0, NO_USER});
    if (spank_context() == S_CTX_ALLOCATOR)
        spank_script_look_ahead();
    return spank_options_register(spank);
}

/* The extern step comes first, but only the others have the job's environment. */
static int stand_in_for_prolog(spank_t spank)
{
    AUTO_STRINGS struct strings variables = {0};
    struct call call = {.verb = "start", .stepd = node_stepd()};

    if (prepare(spank, &call) < 0)
        return -1;
    if (spank_results_is_extern(spank)) {
        call.user = NO_USER;
        return node_has_our_container() ? 0 : helper_call(&call);
    }
    spank_options_add_from_step(spank, PARTS_VARIABLE, &variables);
    spank_options_add_from_step(spank, LATE_SUBMISSION_VARIABLE, &variables);
    call.variables = variables;
    call.verb = "step";
    /* Its tasks will find no cell, or the reason. To fail here would drain the node. */
    helper_call(&call);
    return 0;
}

/* The other plugin enters before this one, and builds the cell if the prolog could not. */
static void pass_options_to_container(spank_t spank)
{
    AUTO_STRINGS struct strings variables = {0};

    spank_options_add_from_step(spank, PARTS_VARIABLE, &variables);
    spank_options_add_from_step(spank, LATE_SUBMISSION_VARIABLE, &variables);
    STRINGS_EACH (variable, &variables)
        putenv(text_copy(variable));
}

static struct script script;

HOOK(init_post_opt)
{
    if (spank_context() != S_CTX_REMOTE)
        return spank_options_send(spank);
    if (spank_results_is_script(spank))
        script = spank_script_examine(spank);
    if (node_has_our_container())
        pass_options_to_container(spank);
    return node_skips_spank_prolog(node_conf()) ? stand_in_for_prolog(spank) : 0;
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

/* What the names of its files are made of, and its options, in case the prolog has lost them. */
static struct strings variables_of_task(spank_t spank)
{
    struct strings variables = {0};
    uint32_t array = 0;
    uint32_t task = NOT_A_TASK;
    uint32_t restarts = 0;

    spank_get_item(spank, S_JOB_ARRAY_ID, &array);
    spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &task);
    spank_get_item(spank, S_SLURM_RESTART_COUNT, &restarts);
    spank_options_add_from_step(spank, "SLURM_JOB_NAME", &variables);
    spank_options_add_from_step(spank, "SLURM_JOB_SLUID", &variables);
    spank_options_add_from_step(spank, PARTS_VARIABLE, &variables);
    spank_options_add_from_step(spank, LATE_SUBMISSION_VARIABLE, &variables);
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
    AUTO_FREE char *tmpdir = NULL;
    struct call call = {
        .stepd = node_stepd(), .variables = variables, .speaks_to_user = true, .tmpdir = &tmpdir};
    int served = prepare(spank, &call) < 0 ? -1 : spank_results_serve(spank, &call);

    call.verb = served ? "join" : "task";
    if (served < 0 || join_cell(&call) < 0)
        return -1;
    /* The site may have one of its own. */
    if (tmpdir)
        spank_setenv(spank, "SLURM_TMPDIR", tmpdir, 0);
    return 0;
}

/* srun hears of the last task's end only after this. */
HOOK(task_exit)
{
    struct call call = {.stepd = node_stepd()};

    if (spank_results_note_exit(spank) && spank_options_stage_out() && prepare(spank, &call) == 0)
        spank_results_deliver_after_step(&call);
    return 0;
}

/* A failure would drain the node. A cell that stays stuck does that itself, and can undo it. */
static void finish(spank_t spank, pid_t stepd)
{
    struct call call = {.verb = "finish", .stepd = stepd};

    if (prepare(spank, &call) < 0 || helper_ask(&call, NULL) != MESSAGE_UNDELIVERED)
        return;
    if (stepd)
        outcome_set_undelivered(call.job);
    else
        outcome_set_undelivered_from_epilog(call.job);
}

static void end_script(spank_t spank)
{
    struct call call = {.stepd = node_stepd()};

    if (prepare(spank, &call) == 0 && spank_script_may_have_results(&script, call.job))
        spank_results_deliver_after_script(&call, &script);
}

/* In srun and salloc, the job is over by now. After a batch script, what it left running is gone,
 * and the controller has not heard yet. */
HOOK(exit)
{
    if (spank_context() == S_CTX_REMOTE && spank_results_is_extern(spank)) {
        if (node_skips_spank_prolog(node_conf()))
            finish(spank, node_stepd());
        return 0;
    }
    if (spank_context() == S_CTX_REMOTE && spank_results_is_script(spank))
        end_script(spank);
    if (!spank_options_stage_out())
        return 0;
    if (spank_context() != S_CTX_REMOTE && submitted.job)
        spank_results_await(submitted.job, submitted.nodes == 1);
    else if (spank_context() == S_CTX_ALLOCATOR && job_of_salloc())
        spank_results_await(job_of_salloc(), false);
    return 0;
}

HOOK(job_epilog)
{
    node_identify();
    finish(spank, 0);
    return 0;
}
