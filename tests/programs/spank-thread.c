/* A SPANK plugin that starts a thread in each task, as some libraries do when they are loaded. */
#include <pthread.h>
#include <slurm/spank.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

SPANK_PLUGIN(thread, 1)

static void *idle(void *nothing)
{
    pause();
    return nothing;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as Slurm declares it */
int slurm_spank_task_init_privileged(spank_t spank, int count, char **arguments)
{
    pthread_t thread;

    (void)spank, (void)count, (void)arguments;
    return pthread_create(&thread, NULL, idle, NULL) == 0 ? 0 : -1;
}
