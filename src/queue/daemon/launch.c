#include "queue/daemon/launch.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "job/pattern.h"
#include "linux/lock.h"
#include "queue/daemon/database.h"
#include "queue/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

char *run_file_path(const struct daemon *daemon, int64_t id)
{
    return text_format("%s/runs/%" PRId64, daemon->folder, id);
}

/* Each column is a variable. Those from the first that is in lower case on are not. */
static const char facts[] =
    "SELECT jobs.id SLURM_JOB_ID, jobs.id SLURM_JOBID, name SLURM_JOB_NAME, user SLURM_JOB_USER,"
    " uid SLURM_JOB_UID, coalesce(partition, 'main') SLURM_JOB_PARTITION, account "
    "SLURM_JOB_ACCOUNT,"
    " cpus SLURM_CPUS_ON_NODE, cpus SLURM_JOB_CPUS_PER_NODE, nullif(memory >> 20, 0) "
    "SLURM_MEM_PER_NODE,"
    " devices SLURM_JOB_GPUS, nullif(gpus, 0) SLURM_GPUS_ON_NODE, nullif(restarts, 0) "
    "SLURM_RESTART_COUNT,"
    " CASE WHEN task >= 0 THEN family END SLURM_ARRAY_JOB_ID, nullif(task, -1) SLURM_ARRAY_TASK_ID,"
    " CASE WHEN task >= 0 THEN size END SLURM_ARRAY_TASK_COUNT, nullif(first, -1) "
    "SLURM_ARRAY_TASK_MIN,"
    " nullif(last, -1) SLURM_ARRAY_TASK_MAX, ?2 SLURMD_NODENAME, ?2 SLURM_JOB_NODELIST, ?2 "
    "SLURM_NODELIST,"
    " 1 SLURM_JOB_NUM_NODES, 1 SLURM_NNODES, 0 SLURM_NODEID, 0 SLURM_PROCID, 0 SLURM_LOCALID,"
    " 'jobcell' SLURM_CLUSTER_NAME, spec, cores FROM jobs JOIN families ON families.id = family "
    "WHERE jobs.id = ?1";

static void fill_in(const struct daemon *daemon, const struct strings *variables, struct spec *spec)
{
    struct request *request = &spec->request;

    text_replace(&request->id, text_copy(items_text(variables, "SLURM_JOB_ID", "")));
    text_replace(&spec->input, pattern_expand(spec->input, variables));
    text_replace(&spec->output, pattern_expand(spec->output, variables));
    text_replace(&spec->error, pattern_expand(spec->error, variables));
    /* They would mislead a program, such as mpirun, in a job that did not come through sbatch. */
    STRINGS_EACH (variable, variables)
        if (spec->speaks_slurm)
            strings_add(&request->environment, text_copy(variable));
    items_add(&request->environment, "JOBCELL_ID", request->id);
    items_add(&request->environment, "JOBCELL_TASK",
              items_text(variables, "SLURM_ARRAY_TASK_ID", NULL));
    spec->fenced = daemon->enforces_gpus;
    if (daemon->capacity.of[GPUS] && !spec->fenced)
        items_add(&request->environment, "CUDA_VISIBLE_DEVICES",
                  items_text(variables, "SLURM_JOB_GPUS", ""));

    if (!daemon->enforces_memory)
        request->limits.memory = 0;
    if (!daemon->enforces_cpus || spec->whole_node)
        request->limits.cpu_thousandths = 0;
}

int launch_read_spec(const struct daemon *daemon, int64_t id, struct spec *spec)
{
    AUTO_STRINGS struct strings variables = {0};

    EACH_ROW(row, facts, NUMBER(id), TEXT(daemon->config->node))
    {
        int column = 0;

        for (; *sqlite3_column_name(row, column) == 'S'; column++)
            items_add(&variables, sqlite3_column_name(row, column), row_text(row, column));

        const char *packed = sqlite3_column_blob(row, column);
        AUTO_STRINGS struct strings items =
            items_unpack(packed, (size_t)sqlite3_column_bytes(row, column));

        if (spec_read(&items, spec) < 0)
            return -1;
        text_replace(&spec->request.cores,
                     row_text(row, column + 1) ? text_copy(row_text(row, column + 1)) : NULL);
        fill_in(daemon, &variables, spec);
        return 0;
    }
    return fail("cannot read job %" PRId64, id);
}

/* `fds` become the descriptors from 0 on; -1 is /dev/null. */
static int spawn(const struct daemon *daemon, const char *verb, const int *fds, int count)
{
    AUTO_FREE char *word = text_copy(verb);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t pid = 0;

    posix_spawn_file_actions_init(&actions);
    /* Ours are all above these: the first few are the database's and the sockets'. */
    for (int fd = 0; fd < count; fd++) {
        if (fds[fd] < 0)
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
    }
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    int code = posix_spawn(&pid, daemon->jobcell, &actions, &attributes,
                           (char *[]){daemon->jobcell, word, NULL}, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = code;
    return code ? fail_errno("cannot run %s", daemon->jobcell) : 0;
}

int launch(const struct daemon *daemon, const struct spec *spec, int64_t id, const int *attached)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    AUTO_STRINGS struct strings items = {0};
    size_t length = 0;

    spec_write(spec, &items);

    AUTO_FREE char *packed = items_pack(&items, &length);
    AUTO_CLOSE int input = memfd_create("job", MFD_CLOEXEC);

    if (input < 0 || file_write_all(input, packed, length) < 0 || lseek(input, 0, SEEK_SET) < 0)
        return fail_errno("cannot hand the job over");

    AUTO_CLOSE int run_file = file_open_private(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
    int fds[FIRST_ATTACHED_FD + ATTACHED_FDS] = {input, -1, -1, run_file};

    if (run_file < 0 || lock_try(run_file, 0) < 0)
        return fail_errno("cannot make %s", path);
    for (int i = 0; attached && i < ATTACHED_FDS; i++)
        fds[FIRST_ATTACHED_FD + i] = attached[i];
    return spawn(daemon, "queued", fds, attached ? (int)LENGTH(fds) : FIRST_ATTACHED_FD);
}

void launch_sweep(const struct daemon *daemon)
{
    spawn(daemon, "sweep", (const int[]){-1, -1, -1}, 3);
}
