#include "record/history.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/errand.h"
#include "linux/trust.h"
#include "record/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_STEPS = 500
};

char *history_prepare(const char *data_dir, const char *node)
{
    AUTO_FREE char *folder = path_join(data_dir, node);

    if (trust_folder(folder) < 0 &&
        (trust_make_folder(data_dir, 0755) < 0 || trust_make_folder(folder, 0700) < 0))
        return NULL;
    return TAKE(folder);
}

/* Of those who find the file full, one moves it. */
static void rotate(int fd, const char *path, int64_t limit)
{
    AUTO_FREE char *aside = text_format("%s.old", path);
    struct stat ours;
    struct stat named;

    if (fstat(fd, &ours) == 0 && ours.st_size >= limit && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
        stat(path, &named) == 0 && named.st_ino == ours.st_ino)
        rename(path, aside);
}

int history_write(const struct cell *cell)
{
    struct cell kept = *cell;

    /* They may hold secrets. */
    kept.hooks = (struct hooks){0};
    if (kept.account.steps.count > MOST_STEPS)
        kept.account.steps = (struct strings){
            kept.account.steps.items + kept.account.steps.count - MOST_STEPS, MOST_STEPS};

    AUTO_FREE char *record = format_cell(&kept);
    /* The empty line ends one that an earlier writer may have left torn. */
    AUTO_FREE char *text = text_format("\n%s", record);
    AUTO_FREE char *folder = history_prepare(cell->account.data_dir, cell->node);

    if (!folder)
        return -1;

    AUTO_FREE char *path = path_join(folder, "history");
    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY | O_APPEND | O_CREAT);

    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0)
        return fail_errno("cannot write %s", path);
    rotate(fd, path, cell->account.history_size / 2);
    return 0;
}

static int write_in_errand(const void *cell, progress_count *progress)
{
    (void)progress;
    return history_write(cell);
}

void history_add(const struct cell *cell)
{
    /* A sweep of many cells waits only once. */
    static bool hangs;

    if (hangs ||
        errand_run(&(struct errand){"writing the history", write_in_errand, cell, SECOND}) == 0)
        return;
    hangs = error_code() == ETIMEDOUT;
    log_trace("cell %s: %s", cell->id, error_text());
}

/* Returns 1 if `visit` wants more. The file is mapped, since most readers want only its end. */
static int read_backwards(const char *path, bool (*visit)(struct cell *cell, void *context),
                          void *context)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT ? 1 : fail_errno("cannot open %s", path);

    size_t size = (size_t)status.st_size;
    char *text = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    bool wants_more = true;

    if (!text)
        return 1;
    if (text == MAP_FAILED)
        return fail_errno("cannot read %s", path);
    for (size_t end = size, start = size; wants_more && start-- > 0;) {
        if ((start && text[start - 1] != '\n') || end - start < strlen(RECORD_MAGIC) ||
            memcmp(text + start, RECORD_MAGIC, strlen(RECORD_MAGIC)) != 0)
            continue;

        AUTO_FREE char *record = text_copy_part(text + start, end - start);
        AUTO_CELL struct cell *cell = cell_new();

        wants_more = format_parse(record, strlen(record), cell) < 0 || visit(cell, context);
        end = start;
    }
    munmap(text, size);
    return wants_more;
}

int history_each(const struct config *config, bool (*visit)(struct cell *cell, void *context),
                 void *context)
{
    int result = config->data_dir != NULL;

    for (int old = 0; old <= 1 && result > 0; old++) {
        AUTO_FREE char *path =
            text_format("%s/%s/history%s", config->data_dir, config->node, old ? ".old" : "");

        result = read_backwards(path, visit, context);
    }
    return result < 0 ? -1 : 0;
}
