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

enum {
    LINES_PER_AGE = 500
};

static char *path_of(const struct config *config, const char *name)
{
    return samples_path(config->data_dir, config->node, name);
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
    const char *start = fd >= 0 && lseek(fd, 0, SEEK_END) > 0 ? "\n" : SAMPLES_HEAD;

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
