#include "plugins/container.h"

#include "base/memory.h"
#include "linux/shared.h"
#include "plugins/join.h"
#include "plugins/node.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int lent[MOST_FDS] = {-1, -1, -1};

/* As the extern step ends, another of its threads forks a child that joins, to remove X11's file.
 * Were that to come after the cell's end, it would get a new cell, which nobody would end. */
static struct ending {
    pthread_mutex_t lock;
    bool has_begun;
} * ending;

static void share_ending_with_children(void)
{
    pthread_mutexattr_t attributes;

    ending = shared_new(sizeof *ending);
    if (!ending)
        return;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&ending->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

/* A child that Slurm has made with clone alone keeps the lock if it dies. Unlocking then fails, and
 * does no harm. The wait is short, since Slurm drains a node for a step that stays, and a sweep
 * would end a cell that comes too late. */
static void lock_ending(void)
{
    const struct timespec deadline = {time(NULL) + 10};

    if (pthread_mutex_timedlock(&ending->lock, &deadline) == EOWNERDEAD)
        pthread_mutex_consistent(&ending->lock);
}

static void begin_ending(void)
{
    lock_ending();
    ending->has_begun = true;
    pthread_mutex_unlock(&ending->lock);
}

static int join_unless_ending(const struct call *call)
{
    lock_ending();

    int result = ending->has_begun ? 0 : join_cell(call);

    pthread_mutex_unlock(&ending->lock);
    return result;
}

int container_restore(void)
{
    return helper_call(&(struct call){"restore", 0, NO_USER});
}

/* switch/nvidia_imex leaves it to the container plugin to make a job's channel inside. */
static int let_switch_furnish(uint32_t job, void *record)
{
    const char *type = node_conf()->switch_type;
    int (*furnish)(void *) = dlsym(RTLD_DEFAULT, "switch_g_fs_init");
    int status = -1;

    if (!furnish || !record || !type || !strstr(type, "imex"))
        return 0;

    pid_t pid = fork();

    if (pid == 0)
        _exit(container_join(job, NO_USER, false) < 0 || furnish(record) != 0);
    return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0 ? 0 : -1;
}

/* With the user, the cell is built now, while slurmd waits anyway, and not by the first task. Where
 * SPANK's prolog is skipped, only that task knows the job's options. */
int container_begin(uint32_t job, uid_t user, void *record)
{
    share_ending_with_children();
    if (user == NO_USER && !node_skips_spank_prolog(node_conf()))
        user = node_extern_steps_user();
    if (helper_call(&(struct call){"start", job, user, node_stepd()}) < 0)
        return -1;
    return let_switch_furnish(job, record);
}

/* Job 0 is a script of Slurm's own. */
int container_join(uint32_t job, uid_t user, bool for_stepd)
{
    const struct call call = {for_stepd ? "stepd" : "join", job, user, node_stepd()};

    if (!job)
        return 0;
    return ending ? join_unless_ending(&call) : join_cell(&call);
}

const int *container_lend(uint32_t job)
{
    container_take_back();
    return helper_ask(&(struct call){"join", job, NO_USER, node_stepd()}, lent) < 0 ? NULL : lent;
}

void container_take_back(void)
{
    for (size_t i = 0; i < MOST_FDS; i++)
        close_fd(&lent[i]);
}

int container_end(uint32_t job)
{
    if (ending)
        begin_ending();
    return helper_call(
        &(struct call){node_stepd() ? "release" : "finish", job, NO_USER, node_stepd()});
}
