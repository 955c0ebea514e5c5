/* --mpi=pmix, through OpenPMIx's server library. All the tasks are on one machine, so the library
 * does the work, and only has to be told who they are. */
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/machine.h"
#include "linux/tree.h"
#include "queue/tasks/mpi.h"

#include <inttypes.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdlib.h>
#include <unistd.h>

struct server {
    pmix_proc_t process;
    char *folder;
    bool is_initialized;
};

static int check(pmix_status_t status, const char *what)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return 0;
    return fail("PMIx cannot %s: %s", what, PMIx_Error_string(status));
}

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int status,
                              const char message[], pmix_proc_t victims[], size_t count,
                              pmix_op_cbfunc_t done, void *context)
{
    (void)process, (void)object, (void)message, (void)victims, (void)count;
    (void)done, (void)context;
    launcher_abort(status);
    return PMIX_OPERATION_SUCCEEDED;
}

/* What this machine has collected is all there is. */
static pmix_status_t on_fence(const pmix_proc_t processes[], size_t count, const pmix_info_t info[],
                              size_t info_count, char *data, size_t size, pmix_modex_cbfunc_t done,
                              void *context)
{
    (void)processes, (void)count, (void)info, (void)info_count;
    done(PMIX_SUCCESS, data, size, context, free, data);
    return PMIX_SUCCESS;
}

static pmix_server_module_t callbacks = {.abort = on_abort, .fence_nb = on_fence};

static int initialize(struct server *server)
{
    pmix_info_t info[2];

    PMIx_Info_load(&info[0], PMIX_SERVER_TMPDIR, server->folder, PMIX_STRING);
    PMIx_Info_load(&info[1], PMIX_SYSTEM_TMPDIR, server->folder, PMIX_STRING);

    int result = check(PMIx_server_init(&callbacks, info, LENGTH(info)), "start its server");

    for (size_t i = 0; i < LENGTH(info); i++)
        PMIX_INFO_DESTRUCT(&info[i]);
    server->is_initialized = result == 0;
    return result;
}

static void add_rank(void *job, uint32_t rank)
{
    void *list = PMIx_Info_list_start();
    pmix_data_array_t array;

    PMIx_Info_list_add(list, PMIX_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(list, PMIX_GLOBAL_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(list, PMIX_APP_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(list, PMIX_LOCAL_RANK, &(uint16_t){(uint16_t)rank}, PMIX_UINT16);
    PMIx_Info_list_add(list, PMIX_NODE_RANK, &(uint16_t){(uint16_t)rank}, PMIX_UINT16);
    PMIx_Info_list_add(list, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
    PMIx_Info_list_add(list, PMIX_NODEID, &(uint32_t){0}, PMIX_UINT32);
    PMIx_Info_list_convert(list, &array);
    PMIx_Info_list_add(job, PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    PMIx_Info_list_release(list);
}

static void add_maps(void *job, uint32_t tasks)
{
    AUTO_STRINGS struct strings ranks = {0};
    AUTO_FREE char *nodes = NULL;
    AUTO_FREE char *processes = NULL;
    char host[256] = "";

    for (uint32_t rank = 0; rank < tasks; rank++)
        strings_add(&ranks, text_format("%" PRIu32, rank));

    AUTO_FREE char *peers = strings_join(&ranks, ",");

    gethostname(host, sizeof host - 1);
    PMIx_generate_regex(host, &nodes);
    PMIx_generate_ppn(peers, &processes);
    PMIx_Info_list_add(job, PMIX_NODE_MAP, nodes, PMIX_REGEX);
    PMIx_Info_list_add(job, PMIX_PROC_MAP, processes, PMIX_REGEX);
    PMIx_Info_list_add(job, PMIX_LOCAL_PEERS, peers, PMIX_STRING);
}

static int register_step(const struct server *server, uint32_t tasks)
{
    static const char *const sizes[] = {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_MAX_PROCS,
                                        PMIX_LOCAL_SIZE, PMIX_NODE_SIZE};
    void *job = PMIx_Info_list_start();
    pmix_data_array_t array;

    for (size_t i = 0; i < LENGTH(sizes); i++)
        PMIx_Info_list_add(job, sizes[i], &tasks, PMIX_UINT32);
    PMIx_Info_list_add(job, PMIX_JOBID, server->process.nspace, PMIX_STRING);
    PMIx_Info_list_add(job, PMIX_NUM_NODES, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_list_add(job, PMIX_JOB_NUM_APPS, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_list_add(job, PMIX_LOCALLDR, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    PMIx_Info_list_add(job, PMIX_TMPDIR, server->folder, PMIX_STRING);
    PMIx_Info_list_add(job, PMIX_NSDIR, server->folder, PMIX_STRING);
    PMIx_Info_list_add(job, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    add_maps(job, tasks);
    for (uint32_t rank = 0; rank < tasks; rank++)
        add_rank(job, rank);
    PMIx_Info_list_convert(job, &array);
    PMIx_Info_list_release(job);

    pmix_status_t status = PMIx_server_register_nspace(server->process.nspace, (int)tasks,
                                                       array.array, array.size, NULL, NULL);

    PMIX_DATA_ARRAY_DESTRUCT(&array);
    return check(status, "register the step");
}

static void end(void *state)
{
    struct server *server = state;
    const struct error cause = *error_current();
    progress_count progress = 0;

    if (server->is_initialized)
        PMIx_server_finalize();
    tree_delete(server->folder, &progress);
    free(server->folder);
    free(server);
    *error_current() = cause;
}

static void *begin(int64_t tasks)
{
    AUTO_FREE char *step = mpi_step_name();
    AUTO_FREE char *folder = path_join(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "pmix.XXXXXX");

    if (tasks > UINT16_MAX || !mkdtemp(folder)) {
        errno = tasks > UINT16_MAX ? E2BIG : errno;
        error_set_errno("cannot prepare PMIx in %s", folder);
        return NULL;
    }

    struct server *server = memory_zeroed(sizeof *server);

    server->folder = TAKE(folder);
    snprintf(server->process.nspace, sizeof server->process.nspace, "slurm.pmix.%s", step);
    if (initialize(server) == 0 && register_step(server, (uint32_t)tasks) == 0)
        return server;
    end(server);
    return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other servers set it */
static int prepare_task(void *state, int64_t rank, struct strings *variables, int *inherited)
{
    pmix_proc_t process = ((struct server *)state)->process;
    AUTO_FREE char **added = NULL;

    (void)inherited;
    process.rank = (pmix_rank_t)rank;
    if (check(PMIx_server_register_client(&process, getuid(), getgid(), NULL, NULL, NULL),
              "register a task") < 0 ||
        check(PMIx_server_setup_fork(&process, &added), "prepare a task") < 0)
        return -1;
    for (char **variable = added; variable && *variable; variable++)
        strings_add(variables, *variable);
    return 0;
}

const struct mpi pmix_server = {begin, prepare_task, NULL, end};
