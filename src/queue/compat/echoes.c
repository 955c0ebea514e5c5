#include "queue/compat/echoes.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/compat/flags.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define LONGEST_LABEL 1024

struct echo {
    const char *option;
    const char *name;
};

static void add_given(struct strings *items, const char *name, int64_t value, int64_t unit)
{
    if (value != NOT_GIVEN)
        items_add_number(items, name, value / unit);
}

static void add_tres_per_task(const struct strings *flags, struct strings *environment)
{
    const char *gpus = items_text(flags, "gpus-per-task", NULL);
    const char *colon = gpus ? strrchr(gpus, ':') : NULL;
    AUTO_STRINGS struct strings parts = {0};

    items_add(&parts, "cpu", items_text(flags, "cpus-per-task", NULL));
    if (colon)
        strings_add(&parts, text_format("gres/gpu:%.*s=%s", (int)(colon - gpus), gpus, colon + 1));
    else
        items_add(&parts, "gres/gpu", gpus);

    AUTO_FREE char *list = strings_join(&parts, ",");

    items_add(environment, "SLURM_TRES_PER_TASK", *list ? list : NULL);
}

/* An mpirun that starts its helpers with srun must not make them wait for the job's CPUs. */
static void add_for_mpirun(struct strings *environment)
{
    static const struct {
        const char *choice;
        const char *arguments;
    } launchers[] = {{NULL, "OMPI_MCA_plm_slurm_args"},
                     {NULL, "PRTE_MCA_plm_slurm_args"},
                     {"HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS"},
                     {"I_MPI_HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"}};

    for (size_t i = 0; i < LENGTH(launchers); i++) {
        const char *choice = launchers[i].choice;

        if (choice && !text_equal(items_text(environment, choice, "slurm"), "slurm"))
            continue;
        if (choice)
            items_add(environment, choice, "slurm");
        if (!flags_has(environment, launchers[i].arguments))
            items_add(environment, launchers[i].arguments, "--external-launcher");
    }
}

static void add_gpu_binding(const struct strings *flags, const struct shape *shape,
                            struct strings *environment)
{
    const char *binding = items_text(flags, "gpu-bind", NULL);

    if (binding)
        strings_add(environment, text_format("SLURM_TRES_BIND=gres/gpu:%s", binding));
    else if (shape->gpus_per_task > 0)
        strings_add(environment, text_format("SLURM_TRES_BIND=gres/gpu:per_task:%" PRId64,
                                             shape->gpus_per_task));
}

static void add_reworded(const struct strings *flags, struct strings *environment)
{
    const char *step = strchr(items_text(flags, "array", ""), ':');
    const char *export = items_text(flags, "export", "ALL");

    if (flags_has(flags, "array"))
        items_add_number(environment, "SLURM_ARRAY_TASK_STEP",
                         step ? strtol(step + 1, NULL, 10) : 1);
    if (strcasecmp(export, "ALL") != 0 && !flags_has(environment, "SLURM_EXPORT_ENV"))
        items_add(environment, "SLURM_EXPORT_ENV", export);
    if (flags_has(flags, "open-mode"))
        strings_add(environment,
                    text_format("SLURM_OPEN_MODE=%.1s", items_text(flags, "open-mode", "")));
    if (flags_has(flags, "overcommit"))
        items_add(environment, "SLURM_OVERCOMMIT", "1");
}

void echo_as_variables(const struct strings *flags, const struct shape *shape,
                       struct strings *environment)
{
    static const struct echo echoes[] = {
        {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
        {"cpus-per-task", "SLURM_CPUS_PER_TASK"},
        {"dependency", "SLURM_JOB_DEPENDENCY"},
        {"distribution", "SLURM_DISTRIBUTION"},
        {"gpus", "SLURM_GPUS"},
        {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
        {"gpus-per-socket", "SLURM_GPUS_PER_SOCKET"},
        {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
        {"hint", "SLURM_HINT"},
        {"mem-bind", "SLURM_MEM_BIND"},
        {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
        {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
        {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
        {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
        {"qos", "SLURM_JOB_QOS"},
        {"threads-per-core", "SLURM_THREADS_PER_CORE"},
    };

    for (size_t i = 0; i < LENGTH(echoes); i++)
        items_add(environment, echoes[i].name, items_text(flags, echoes[i].option, NULL));
    if (strstr(items_text(flags, "hint", ""), "nomultithread"))
        items_add(environment, "SLURM_THREADS_PER_CORE", "1");
    add_given(environment, "SLURM_NTASKS", shape->tasks, 1);
    add_given(environment, "SLURM_NPROCS", shape->tasks, 1);
    add_given(environment, "SLURM_MEM_PER_GPU", shape->memory_per_gpu, MIB);
    /* For a daemon that is older than we are. A newer one knows better. */
    items_add_number(environment, "SLURM_TASKS_PER_NODE", MAX(shape->tasks, 1));
    add_reworded(flags, environment);
    add_tres_per_task(flags, environment);
    add_gpu_binding(flags, shape, environment);
    add_for_mpirun(environment);
}

void echo_as_labels(const struct strings *flags, const struct shape *shape, struct strings *labels)
{
    static const struct echo echoes[] = {
        {"kind", "kind"},
        {"command", "command"},
        {"submit-line", "submit_line"},
        {"constraint", "features"},
        {"qos", "qos"},
        {"wckey", "wckey"},
        {"reservation", "reservation"},
        {"mail-type", "mail_type"},
        {"mail-user", "mail_user"},
        {"input", "input"},
    };
    const char *nice = items_text(flags, "nice", NULL);
    AUTO_FREE char *type = shape_gpu_types(flags);

    for (size_t i = 0; i < LENGTH(echoes); i++) {
        const char *value = items_text(flags, echoes[i].option, "");

        if (*value)
            strings_add(labels, text_format("%s=%.*s", echoes[i].name, LONGEST_LABEL, value));
    }
    if (nice)
        items_add_number(labels, "nice", *nice ? strtol(nice, NULL, 10) : 100);
    items_add(labels, "exclusive", shape->whole_node ? "1" : NULL);
    add_given(labels, "tasks", shape->tasks, 1);
    add_given(labels, "cpus_per_task", shape->cpus_per_task, 1);
    add_given(labels, "mem_per_cpu", shape->memory_per_cpu, 1);
    add_given(labels, "mem_per_gpu", shape->memory_per_gpu, 1);
    if (shape->gpus > 0)
        strings_add(labels, text_format("gres=gpu:%s%s%" PRId64, type ? type : "", type ? ":" : "",
                                        shape->gpus));
}
