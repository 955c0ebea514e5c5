#include "metrics/samples.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "record/history.h"
#include "record/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAD "jobcell-samples 1\n"

enum {
    LINES_PER_AGE = 500,
    LARGEST_SAMPLES = 64 << 20
};

static char *path_of(const struct config *config, const char *name)
{
    return text_format("%s/%s/samples/%s", config->data_dir, config->node, name);
}

static int begin_file(const struct config *config, const struct cell *cell)
{
    AUTO_FREE char *data = history_prepare(config->data_dir, config->node);
    AUTO_FREE char *folder = path_of(config, "");
    AUTO_FREE char *path = path_of(config, cell->name);

    if (!data || folder_make(folder, 0700) < 0)
        return -1;

    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY | O_APPEND | O_CREAT);
    /* The empty line ends one that an earlier writer may have left torn. */
    const char *start = fd >= 0 && lseek(fd, 0, SEEK_END) > 0 ? "\n" : HEAD;

    if (fd < 0 || file_write_all(fd, start, strlen(start)) < 0)
        return fail_errno("cannot write %s", path);
    return TAKE_FD(fd);
}

int samples_store(const struct config *config, struct subject *subject)
{
    int64_t now = clock_calendar();

    usage_raise(&subject->unstored, &subject->fresh);
    if (llabs(now - subject->last_stored) < (now - subject->cell->created) / LINES_PER_AGE)
        return 0;
    if (subject->samples_fd < 0 && (subject->samples_fd = begin_file(config, subject->cell)) < 0)
        return -1;

    AUTO_FREE char *usage = usage_format(&subject->unstored);
    AUTO_FREE char *line = text_format("%" PRId64 " %s\n", now, usage);

    subject->last_stored = now;
    subject->unstored = usage_unknown();
    if (file_write_all(subject->samples_fd, line, strlen(line)) == 0)
        return 0;
    close_fd(&subject->samples_fd);
    return fail_in("the samples in %s", config->data_dir);
}

void samples_prune(const struct config *config)
{
    AUTO_FREE char *folder = path_of(config, "");
    AUTO_STRINGS struct strings names = {0};
    AUTO_STRINGS struct strings by_age = {0};
    int64_t kept = 0;

    folder_list(folder, false, &names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = path_of(config, name);
        AUTO_FREE char *id = text_copy_part(name, strcspn(name, "@"));
        AUTO_CELL struct cell *live = NULL;
        struct stat status;

        if (lstat(path, &status) == 0 &&
            (store_open(config, id, &live) < 0 || !cell_is_called(live, name)))
            strings_add(&by_age, text_format("%lld %lld %s", (long long)status.st_mtime,
                                             (long long)status.st_blocks * 512, path));
    }
    strings_sort(&by_age);
    for (size_t i = by_age.count; i-- > 0;) {
        char *path = NULL;

        kept += strtoll(strchr(by_age.items[i], ' '), &path, 10);
        if (kept > config->history_size)
            unlink(path + 1);
    }
}

struct samples samples_parse(char *text)
{
    struct samples samples = {0};
    int64_t last = 0;

    if (!text_after(text, HEAD))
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

struct samples samples_load(const struct config *config, const struct cell *cell)
{
    AUTO_FREE char *path = config->data_dir ? path_of(config, cell->name) : NULL;
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    AUTO_FREE char *text = fd >= 0 ? file_read_fd(fd, path, LARGEST_SAMPLES, NULL) : NULL;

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
