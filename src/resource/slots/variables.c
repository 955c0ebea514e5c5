/* The variables that tell a program which GPUs and how many CPUs it has. */
#include "resource/slots/slots.h"

#include "base/memory.h"
#include "linux/gpu.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const variables[] = {
    [GPU_NVIDIA] = "CUDA_VISIBLE_DEVICES",
    [GPU_AMD] = "ROCR_VISIBLE_DEVICES",
    [GPU_INTEL] = "ZE_AFFINITY_MASK",
    [GPU_OTHER] = "CUDA_VISIBLE_DEVICES",
};

/* The drivers number only the GPUs that they can open, so a cell's are always 0, 1, ... */
static void name_gpus(const char *list)
{
    AUTO_STRINGS struct strings gpus = strings_split(list, ",");
    AUTO_STRINGS struct strings numbers = {0};

    for (size_t i = 0; i < gpus.count; i++)
        strings_add(&numbers, text_format("%zu", i));

    AUTO_FREE char *value = strings_join(&numbers, ",");

    /* The caller's would pick among other GPUs. */
    for (size_t i = 0; i < LENGTH(variables); i++)
        unsetenv(variables[i]);
    unsetenv("HIP_VISIBLE_DEVICES");
    unsetenv("GPU_DEVICE_ORDINAL");
    setenv(variables[gpus.count ? gpu_maker(gpus.items[0]) : GPU_NVIDIA], value, 1);
    setenv("JOBCELL_GPUS", list, 1);
}

/* Slurm's numbers are the node's, and the cell has chosen for itself. */
static void number_for_slurm(const struct cell *cell)
{
    AUTO_STRINGS struct strings numbers = {0};

    for (size_t i = 0; cell->gpus && i < cell->devices.count; i++)
        if (text_has_word(cell->gpus, ",", cell->devices.items[i]))
            strings_add(&numbers, text_format("%zu", i));

    AUTO_FREE char *value = strings_join(&numbers, ",");

    setenv("SLURM_JOB_GPUS", value, 1);
}

void slots_set_environment(const struct cell *cell)
{
    if (cell->devices.count)
        name_gpus(cell->gpus ? cell->gpus : "");
    if (cell->devices.count && cell->queued && getenv("SLURM_JOB_GPUS"))
        number_for_slurm(cell);
    if (cell->cores)
        setenv("JOBCELL_CORES", cell->cores, 1);
    if (cell->bound) {
        AUTO_FREE char *count = text_format("%" PRId64, limits_whole_cpus(&cell->limits));

        setenv("OMP_NUM_THREADS", count, 0);
    }
}
