#include "record/samples.h"

#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    LARGEST_SAMPLES = 64 << 20
};

char *samples_path(const char *data_dir, const char *node, const char *name)
{
    return text_format("%s/%s/samples/%s", data_dir, node, name);
}

char *samples_read(const char *data_dir, const struct cell *cell)
{
    AUTO_FREE char *path = data_dir ? samples_path(data_dir, cell->node, cell->name) : NULL;
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    return fd >= 0 ? file_read_fd(fd, path, LARGEST_SAMPLES, NULL) : NULL;
}

struct samples samples_parse(char *text)
{
    struct samples samples = {0};
    int64_t last = 0;

    if (!text_after(text, SAMPLES_HEAD))
        return samples;
    for (char *line = strsep(&text, "\n"); text; line = strsep(&text, "\n")) {
        int64_t time = strtoll(line, &line, 10);

        if (time <= last || time > INT64_C(1) << 50 || *line != ' ')
            continue;
        samples.items = memory_grow(samples.items, samples.count, sizeof *samples.items);
        samples.items[samples.count++] = (struct sample){last = time, usage_parse(line + 1)};
    }
    return samples;
}

struct samples samples_load(const char *data_dir, const struct cell *cell)
{
    AUTO_FREE char *text = samples_read(data_dir, cell);

    return text ? samples_parse(text) : (struct samples){0};
}

struct usage samples_total(const struct samples *samples, const struct cell *cell)
{
    struct usage total = usage_parse(cell->account.usage);
    struct usage highest = usage_unknown();
    double busy = 0;
    double watched = 0;

    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        double span = i ? (double)(sample->time - sample[-1].time) : 1;

        usage_raise(&highest, &sample->usage);
        if (sample->usage.of[FIGURE_GPU_BUSY] >= 0) {
            busy += span * (double)sample->usage.of[FIGURE_GPU_BUSY];
            watched += span;
        }
    }
    highest.of[FIGURE_GPU_BUSY] = watched > 0 ? (int64_t)(busy / watched) : -1;
    /* Without a memory cgroup, shared pages count once for each process: that is no peak. */
    if (highest.of[FIGURE_OOM_KILLS] >= 0)
        highest.of[FIGURE_PEAK_MEMORY] =
            MAX(highest.of[FIGURE_PEAK_MEMORY], highest.of[FIGURE_MEMORY]);
    highest.of[FIGURE_MEMORY] = -1;
    usage_raise(&total, &highest);
    return total;
}

void samples_free(struct samples *samples)
{
    free_pointer(&samples->items);
}
