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
void slots_name_gpus(const char *gpus)
{
    AUTO_STRINGS struct strings paths = strings_split(gpus, ",");
    AUTO_STRINGS struct strings numbers = {0};

    for (size_t i = 0; i < paths.count; i++)
        strings_add(&numbers, text_format("%zu", i));

    AUTO_FREE char *value = strings_join(&numbers, ",");

    /* The caller's would pick among other GPUs. */
    for (size_t i = 0; i < LENGTH(variables); i++)
        unsetenv(variables[i]);
    unsetenv("HIP_VISIBLE_DEVICES");
    unsetenv("GPU_DEVICE_ORDINAL");
    setenv(variables[paths.count ? gpu_maker(paths.items[0]) : GPU_NVIDIA], value, 1);
    setenv("JOBCELL_GPUS", gpus, 1);
}

/* A scheduler's numbers are the node's, and the cell has chosen for itself. */
void slots_number_gpus(const struct strings *devices, const char *gpus, const char *variable)
{
    AUTO_STRINGS struct strings numbers = {0};

    for (size_t i = 0; gpus && i < devices->count; i++)
        if (text_has_word(gpus, ",", devices->items[i]))
            strings_add(&numbers, text_format("%zu", i));

    AUTO_FREE char *value = strings_join(&numbers, ",");

    setenv(variable, value, 1);
}

void slots_set_environment(const struct cell *cell)
{
    const char *numbers = cell->policies.gpu_numbers_variable;

    if (cell->slots.devices.count)
        slots_name_gpus(cell->slots.gpus ? cell->slots.gpus : "");
    if (cell->slots.devices.count && numbers && getenv(numbers))
        slots_number_gpus(&cell->slots.devices, cell->slots.gpus, numbers);
    if (cell->slots.cores)
        setenv("JOBCELL_CORES", cell->slots.cores, 1);
    if (cell->slots.bound) {
        AUTO_FREE char *count = text_format("%" PRId64, limits_whole_cpus(&cell->limits));

        setenv("OMP_NUM_THREADS", count, 0);
    }
}
