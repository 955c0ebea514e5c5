/* The variables that tell a program which GPUs and how many CPUs it has. */
#include "resource/slots/slots.h"

#include "base/memory.h"
#include "linux/gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *slots_count_off(const char *list)
{
    AUTO_STRINGS struct strings items = strings_split(list, ",");
    AUTO_STRINGS struct strings numbers = {0};

    for (size_t i = 0; i < items.count; i++)
        strings_add(&numbers, text_format("%zu", i));
    return strings_join(&numbers, ",");
}

void slots_show_gpus(enum gpu_maker maker, const char *numbers)
{
    static const char *const choosers[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                           "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                           "ZE_AFFINITY_MASK"};
    AUTO_FREE char *from_zero = slots_count_off(numbers);

    /* The caller's would pick among other GPUs. */
    for (size_t i = 0; i < LENGTH(choosers); i++)
        unsetenv(choosers[i]);
    if (maker == GPU_AMD) {
        setenv("ROCR_VISIBLE_DEVICES", numbers, 1);
        /* HIP picks among what ROCr has left. Ray and vLLM stop without it. */
        setenv("HIP_VISIBLE_DEVICES", from_zero, 1);
    } else if (maker == GPU_INTEL) {
        setenv("ZE_AFFINITY_MASK", numbers, 1);
        /* Otherwise the mask counts tiles, and not cards. */
        setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
    } else {
        setenv("CUDA_VISIBLE_DEVICES", numbers, 1);
        /* Otherwise the fastest is number 0. */
        if (maker == GPU_NVIDIA && *numbers)
            setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    }
}

/* The drivers number only the GPUs that they can open, so a cell's are always 0, 1, ... */
void slots_name_gpus(const char *gpus)
{
    AUTO_FREE char *first = text_copy_part(gpus, strcspn(gpus, ","));
    AUTO_FREE char *numbers = slots_count_off(gpus);

    slots_show_gpus(*first ? gpu_maker(first) : GPU_OTHER, numbers);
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

    if (slots_are_fenced(&cell->slots))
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
