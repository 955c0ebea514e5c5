#include "queue/daemon/step_listing.h"

#include "base/items.h"
#include "base/memory.h"
#include "linux/family.h"
#include "queue/daemon/run_file.h"
#include "queue/daemon/runs.h"
#include "queue/daemon/steps.h"
#include "queue/steps/book.h"
#include "queue/store/jobs.h"
#include "queue/store/step_logs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PAGE_BYTES (256 << 10)

struct listing {
    struct strings *answer;
    const struct run *run;
    const struct family_tree *processes; /* NULL for a reader who gets no live figures */
};

struct live_figures {
    int64_t processes, cpu_us, resident, largest;
};

static void count_process(const struct family_member *member, void *context)
{
    struct live_figures *figures = context;
    int64_t peak = process_peak_resident(member->pid);

    figures->processes++;
    figures->cpu_us += member->status.cpu_us + member->status.children_cpu_us;
    figures->resident += member->status.resident;
    figures->largest = MAX(figures->largest, peak);
}

/* Of the processes beneath one, which have reaped those that have ended. */
static void add_live_figures(const struct family_tree *tree, pid_t top, struct strings *answer)
{
    struct live_figures figures = {0};
    struct process_status status;

    if (top > 0 && process_status(top, &status) == 0) {
        figures.cpu_us = status.children_cpu_us;
        family_tree_walk(tree, top, count_process, &figures);
    }
    items_add_number(answer, "processes", figures.processes);
    items_add_number(answer, "cpu_us", figures.cpu_us);
    items_add_number(answer, "resident_now", figures.resident);
    items_add_number(answer, "resident", figures.largest);
}

static void add_running(struct strings *entry, bool is_supervised, void *context)
{
    const struct listing *listing = context;

    if (!is_supervised)
        book_mark_lost(entry);
    STRINGS_EACH (item, entry)
        strings_add(listing->answer, text_copy(item));
    items_add_number(listing->answer, "id", listing->run->job.id);
    items_add_number(listing->answer, "uid", listing->run->job.uid);
    if (listing->processes && is_supervised)
        add_live_figures(listing->processes, (pid_t)items_number(entry, "launcher", 0),
                         listing->answer);
}

static pid_t keeper_of(const struct daemon *daemon, int64_t id)
{
    AUTO_CELL struct cell *cell = runs_open_cell(daemon, id);

    if (cell && cell->life.keeper.pid)
        return (pid_t)cell->life.keeper.pid;
    return (pid_t)run_file_front(daemon, id).pid;
}

static void add_running_of(const struct daemon *daemon, int64_t reader, const struct run *run,
                           struct strings *answer)
{
    AUTO_FREE char *book = steps_book_path(daemon, run->job.id);
    AUTO_FAMILY_TREE struct family_tree tree = {0};
    bool has_figures = (reader == 0 || reader == run->job.uid) && family_tree_read(&tree) == 0;

    if (has_figures) {
        items_add(answer, "step", "batch");
        items_add(answer, "state", "RUNNING");
        add_live_figures(&tree, keeper_of(daemon, run->job.id), answer);
    }
    book_each_running(book, add_running,
                      &(struct listing){answer, run, has_figures ? &tree : NULL});
}

static size_t read_book(const struct daemon *daemon, int64_t id, int64_t after, char *bytes)
{
    AUTO_FREE char *book = steps_book_path(daemon, id);
    AUTO_FREE char *path = book_log_path(book);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = pread(fd, bytes, PAGE_BYTES, after);

    return (size_t)MAX(got, 0);
}

void step_listing_of_job(struct daemon *daemon, int64_t reader, int64_t id, int64_t after,
                         struct strings *answer)
{
    const struct run *run = runs_find(daemon, id);
    AUTO_FREE char *bytes = memory_zeroed(PAGE_BYTES);
    AUTO_JOB struct job job = {0};
    size_t length = 0;

    after = MAX(after, 0);
    if (run && !after)
        add_running_of(daemon, reader, run, answer);
    if (run)
        length = read_book(daemon, id, after, bytes);
    else if (jobs_read(id, &job) && state_is_final(job.state))
        length = step_logs_read(id, after, bytes, PAGE_BYTES);

    /* Each entry starts with an empty item, and a full page ends before the last of them. */
    bool is_full = length == PAGE_BYTES;

    while (is_full && length > 1 && (bytes[--length] || bytes[length - 1]))
        continue;

    AUTO_STRINGS struct strings logged = items_unpack(bytes, length);

    STRINGS_EACH (item, &logged)
        strings_add(answer, text_copy(item));
    if (is_full)
        items_add_number(answer, "more", after + (int64_t)length);
}
