/* Answers as NVIDIA's management library would for three GPUs, listed against the order of their
 * nodes. It shows that the right one is asked, and nothing about a real driver. */
#include <stdio.h>

static struct card {
    unsigned minor;
    unsigned busy;
    unsigned long long used;
} cards[] = {{202, 99, 7ULL << 30}, {201, 41, 2ULL << 30}, {203, 0, 0}};

#define EXPORT(name, ...)                                                                          \
    int name(__VA_ARGS__);                                                                         \
    int name(__VA_ARGS__)

/* As the real one has the driver open. */
static FILE *driver;

EXPORT(nvmlInit_v2, void)
{
    driver = fopen("/dev/zero", "re");
    return !driver;
}

EXPORT(nvmlShutdown, void)
{
    return fclose(driver);
}

EXPORT(nvmlDeviceGetCount_v2, unsigned *count)
{
    *count = sizeof cards / sizeof *cards;
    return 0;
}

EXPORT(nvmlDeviceGetHandleByIndex_v2, unsigned index, struct card **card)
{
    *card = &cards[index];
    return 0;
}

EXPORT(nvmlDeviceGetMinorNumber, const struct card *card, unsigned *minor)
{
    *minor = card->minor;
    return 0;
}

EXPORT(nvmlDeviceGetMemoryInfo, const struct card *card, unsigned long long *total_free_used)
{
    total_free_used[2] = card->used;
    return 0;
}

EXPORT(nvmlDeviceGetUtilizationRates, const struct card *card, unsigned *gpu_memory)
{
    gpu_memory[0] = card->busy;
    return 0;
}
