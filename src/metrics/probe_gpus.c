/* A cell has its GPUs to itself, so their figures are its own. NVIDIA's come from its management
 * library, which is loaded if it is there, and AMD's from /sys. */
#include "metrics/probes.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/gpu.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_rates {
    unsigned gpu, memory; /* per cent */
};

/* Each returns 0 for success. */
static struct {
    bool ready;
    int (*start)(void);
    int (*stop)(void);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*minor_number)(void *device, unsigned *number);
    int (*memory)(void *device, struct nvml_memory *memory);
    int (*rates)(void *device, struct nvml_rates *rates);
} nvml;

static bool load_nvml(void)
{
    static void *library;

    if (!library && !(library = dlopen("libnvidia-ml.so.1", RTLD_NOW)))
        return false;
    nvml.ready = nvml.ready || ((nvml.start = dlsym(library, "nvmlInit_v2")) &&
                                (nvml.stop = dlsym(library, "nvmlShutdown")) &&
                                (nvml.count = dlsym(library, "nvmlDeviceGetCount_v2")) &&
                                (nvml.device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2")) &&
                                (nvml.minor_number = dlsym(library, "nvmlDeviceGetMinorNumber")) &&
                                (nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo")) &&
                                (nvml.rates = dlsym(library, "nvmlDeviceGetUtilizationRates")) &&
                                nvml.start() == 0);
    return nvml.ready;
}

struct load {
    int64_t busy;
    int64_t memory;
};

/* The library's order is not that of the device nodes. */
static struct load ask_nvml(const char *path)
{
    struct stat status;
    unsigned count = 0;

    if (stat(path, &status) < 0 || !load_nvml() || nvml.count(&count) != 0)
        count = 0;
    for (unsigned index = 0; index < count; index++) {
        struct nvml_memory memory;
        struct nvml_rates rates;
        unsigned number = 0;
        void *device = NULL;

        if (nvml.device(index, &device) == 0 && nvml.minor_number(device, &number) == 0 &&
            number == minor(status.st_rdev))
            return (struct load){nvml.rates(device, &rates) == 0 ? (int64_t)rates.gpu : -1,
                                 nvml.memory(device, &memory) == 0 ? (int64_t)memory.used : -1};
    }
    return (struct load){-1, -1};
}

static struct load ask_sysfs(const char *path)
{
    AUTO_FREE char *folder = gpu_folder(path);

    return (struct load){file_read_number(folder, "gpu_busy_percent", NULL),
                         file_read_number(folder, "mem_info_vram_used", NULL)};
}

static int64_t add_if_known(int64_t sum, int64_t value)
{
    return sum < 0 || value < 0 ? -1 : sum + value;
}

void probe_gpus(const struct cell *cell, struct usage *usage)
{
    AUTO_STRINGS struct strings gpus = strings_split(cell->slots.gpus ? cell->slots.gpus : "", ",");
    struct load sum = {0};
    int64_t in_use = 0;

    if (!gpus.count)
        return;
    STRINGS_EACH (gpu, &gpus) {
        struct load load = gpu_maker(gpu) == GPU_NVIDIA ? ask_nvml(gpu) : ask_sysfs(gpu);

        in_use += load.busy > 0;
        sum =
            (struct load){add_if_known(sum.busy, load.busy), add_if_known(sum.memory, load.memory)};
    }
    usage->of[FIGURE_GPU_BUSY] = sum.busy < 0 ? -1 : sum.busy / (int64_t)gpus.count;
    usage->of[FIGURE_GPU_MEMORY] = sum.memory;
    usage->of[FIGURE_GPUS_IN_USE] = sum.busy < 0 ? -1 : in_use;
}

void probe_gpus_rest(void)
{
    if (TAKE_AND_LEAVE(nvml.ready, false))
        nvml.stop();
}
