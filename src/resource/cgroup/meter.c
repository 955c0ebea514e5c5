#include "resource/cgroup/meter.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "resource/cgroup/adopted.h"
#include "resource/cgroup/cgroup.h"
#include "resource/cgroup/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For each figure, the first of these that some cgroup has. */
static const struct meter_source {
    enum figure figure;
    const char *file;
    const char *before; /* what the number follows */
    int64_t divisor;
    const char *before_more; /* optional: what a number follows that is added */
} sources[] = {
    {FIGURE_CPU, "cpuacct.usage", "", 1000},
    {FIGURE_CPU, "cpu.stat", "usage_usec ", 1},
    {FIGURE_MEMORY, "memory.usage_in_bytes", "", 1},
    {FIGURE_MEMORY, "memory.current", "", 1},
    {FIGURE_PEAK_MEMORY, "memory.max_usage_in_bytes", "", 1},
    {FIGURE_PEAK_MEMORY, "memory.peak", "", 1},
    {FIGURE_OOM_KILLS, "memory.oom_control", "\noom_kill ", 1},
    {FIGURE_OOM_KILLS, "memory.events", "\noom_kill ", 1},
    {FIGURE_CPU_STALL, "cpu.pressure", "total=", 1},
    {FIGURE_MEMORY_STALL, "memory.pressure", "total=", 1},
    {FIGURE_IO_STALL, "io.pressure", "total=", 1},
    {FIGURE_WORKING_SET, "memory.stat", "\ntotal_rss ", 1, "\ntotal_shmem "},
    {FIGURE_WORKING_SET, "memory.stat", "anon ", 1, "\nshmem "},
};

static int64_t read_source(int fd, const struct meter_source *source)
{
    char text[4096];
    ssize_t got = pread(fd, text, sizeof text - 1, 0);

    if (got <= 0)
        return -1;
    text[got] = '\0';

    const char *at = strstr(text, source->before);
    const char *more = source->before_more ? strstr(text, source->before_more) : NULL;

    if (!at)
        return -1;
    return strtoll(at + strlen(source->before), NULL, 10) / source->divisor +
           (more ? strtoll(more + strlen(source->before_more), NULL, 10) : 0);
}

static struct strings cgroups_of(const struct cell *cell, const char *leaf)
{
    static const enum hierarchy counting[] = {HIERARCHY_UNIFIED, HIERARCHY_CPUACCT,
                                              HIERARCHY_MEMORY};
    struct strings paths = {0};

    if (cell->policies.adopts_cgroups && !leaf)
        return adopted_are_ours(cell) ? adoption_paths(&cell->adoption) : paths;
    for (size_t i = 0; i < LENGTH(counting); i++)
        if (cell->cgroups.parents[counting[i]])
            strings_add(&paths, cgroup_path(cell, counting[i], leaf));
    return paths;
}

static struct meter open_and_read(const struct strings *cgroups, struct usage *usage)
{
    struct meter meter = {0};

    *usage = usage_unknown();
    for (const struct meter_source *source = sources; source < sources + LENGTH(sources);
         source++) {
        for (size_t i = 0; i < cgroups->count && !meter.sources[source->figure]; i++) {
            AUTO_FREE char *path = path_join(cgroups->items[i], source->file);
            AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

            if (fd >= 0 && (usage->of[source->figure] = read_source(fd, source)) >= 0) {
                meter.fds[source->figure] = TAKE_FD(fd);
                meter.sources[source->figure] = source;
            }
        }
    }
    return meter;
}

struct meter meter_open(const struct cell *cell, const char *leaf)
{
    AUTO_STRINGS struct strings cgroups = cgroups_of(cell, leaf);
    struct usage first;

    return open_and_read(&cgroups, &first);
}

struct usage meter_read(const struct meter *meter)
{
    struct usage usage = usage_unknown();

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (meter->sources[figure])
            usage.of[figure] = read_source(meter->fds[figure], meter->sources[figure]);
    return usage;
}

void meter_close(struct meter *meter)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (TAKE(meter->sources[figure]))
            close(meter->fds[figure]);
}

/* Version 1 counts a kill only in the victim's own cgroup. */
static int64_t oom_kills_beneath(const struct cell *cell, const char *leaf)
{
    AUTO_FREE char *top = cgroup_path(cell, HIERARCHY_MEMORY, leaf);
    AUTO_STRINGS struct strings cgroups = {0};
    int64_t sum = 0;

    cgroup_list_tree(top, &cgroups);
    for (size_t i = 1; i < cgroups.count; i++) {
        int64_t kills = file_read_number(cgroups.items[i], "memory.oom_control", "oom_kill");

        sum += kills > 0 ? kills : 0;
    }
    return sum;
}

struct usage meter_total(const struct cell *cell, const char *leaf)
{
    AUTO_STRINGS struct strings cgroups = cgroups_of(cell, leaf);
    struct usage usage;
    struct meter meter = open_and_read(&cgroups, &usage);

    meter_close(&meter);
    usage.of[FIGURE_MEMORY] = usage.of[FIGURE_WORKING_SET] = -1;
    usage.of[FIGURE_OOM_KILLS] += oom_kills_beneath(cell, leaf);
    return usage;
}
