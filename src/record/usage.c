#include "record/usage.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Sums of a few thousand such numbers cannot overflow. */
#define LARGEST_FIGURE (INT64_C(1) << 52)

const struct figure_kind figures[FIGURE_COUNT] = {
    [FIGURE_CPU] = {"cpu_seconds", MICROSECONDS, true, "CPU time"},
    [FIGURE_MEMORY] = {"memory_bytes", 1, false, "Memory in use"},
    [FIGURE_PEAK_MEMORY] = {"peak_memory_bytes", 1, false, "The most memory in use at once"},
    [FIGURE_LARGEST_PROCESS] = {"largest_process_bytes", 1, false, "Memory of the largest process"},
    [FIGURE_OOM_KILLS] = {"oom_kills", 1, true, "Processes killed for want of memory"},
    [FIGURE_READ] = {"read_bytes", 1, true, "Read from storage"},
    [FIGURE_WRITTEN] = {"written_bytes", 1, true, "Written to storage"},
    [FIGURE_SCRATCH] = {"scratch_used_bytes", 1, false, "Scratch in use"},
    [FIGURE_PROCESSES] = {"processes", 1, false, "Processes"},
    [FIGURE_CPU_STALL] = {"cpu_stall_seconds", MICROSECONDS, true, "Time spent waiting for a CPU"},
    [FIGURE_MEMORY_STALL] = {"memory_stall_seconds", MICROSECONDS, true,
                             "Time spent waiting for memory"},
    [FIGURE_IO_STALL] = {"io_stall_seconds", MICROSECONDS, true, "Time spent waiting for storage"},
    [FIGURE_GPU_BUSY] = {"gpu_busy_ratio", 100, false, "How busy the GPUs are, on average"},
    [FIGURE_GPU_MEMORY] = {"gpu_memory_bytes", 1, false, "GPU memory in use"},
    [FIGURE_WORKING_SET] = {"working_set_bytes", 1, false, "Memory in use, without cached files"},
    [FIGURE_GPUS_IN_USE] = {"gpus_in_use", 1, false, "GPUs that are not idle"},
};

struct usage usage_unknown(void)
{
    struct usage usage;

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        usage.of[figure] = -1;
    return usage;
}

void usage_fill(struct usage *usage, const struct usage *other)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (usage->of[figure] < 0)
            usage->of[figure] = other->of[figure];
}

void usage_raise(struct usage *usage, const struct usage *other)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (usage->of[figure] < other->of[figure])
            usage->of[figure] = other->of[figure];
}

char *usage_format(const struct usage *usage)
{
    char text[FIGURE_COUNT * 48] = "-";
    size_t used = 0;

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (usage->of[figure] >= 0)
            used += (size_t)snprintf(text + used, sizeof text - used, "%s=%" PRId64 ",",
                                     figures[figure].key, usage->of[figure]);
    return text_copy(text);
}

struct usage usage_parse(const char *text)
{
    struct usage usage = usage_unknown();

    for (size_t length = 0; text && text[length = strcspn(text, ", \n")] == ',';
         text += length + 1) {
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
            const char *rest = text_after(text, figures[figure].key);
            int64_t value = rest && *rest == '=' ? strtoll(rest + 1, NULL, 10) : -1;

            if (value >= 0 && value <= LARGEST_FIGURE)
                usage.of[figure] = value;
        }
    }
    return usage;
}

void usage_json(struct json *json, const struct usage *usage)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figure != FIGURE_MEMORY)
            json_ratio(json, figures[figure].key, usage->of[figure], figures[figure].unit);
}
