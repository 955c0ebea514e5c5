#include "queue/daemon/steps.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "job/attachment.h"
#include "linux/tree.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/runs.h"
#include "queue/steps/book.h"
#include "queue/steps/order.h"
#include "queue/steps/protocol.h"
#include "queue/store/step_logs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define LARGEST_LOG ((size_t)MOST_STEPS_OF_JOB * 2048)

char *steps_book_path(const struct daemon *daemon, int64_t id)
{
    return text_format("%s/steps/%" PRId64, daemon->folder, id);
}

int steps_start(struct daemon *daemon, int64_t id, const struct strings *request, int attachment)
{
    const struct run *run = runs_find(daemon, id);
    __attribute__((cleanup(order_free))) struct order order = {0};
    AUTO_STRINGS struct strings items = {0};

    if (!run || run->unsupervised)
        return fail("Job/step already completing or completed, or still pending");
    if (run->job.suspended)
        return fail("the job is suspended");
    if (!attachment_is(attachment))
        return fail("the request has no input and output for the step");
    order.book = steps_book_path(daemon, id);
    order.whole = (struct portion){run->job.share.of[CPUS], run->job.share.of[MEMORY],
                                   run->job.share.of[GPUS]};
    order.enforces_memory = daemon->machine.enforces_memory;
    if (launch_read_spec(daemon, id, &order.job) < 0)
        return -1;
    order.gpu_numbers = order.whole.gpus ? text_copy_or_null(order.job.gpu_numbers) : NULL;
    order.suitable_gpus =
        gpus_of_type(daemon, &run->job, items_text(request, "gpu_type", NULL), order.gpu_numbers);
    spec_write(&order.job, &items);
    order_write(&order, &items);
    /* What the node lacks now it may have later. */
    if (folder_make_all(order.book, 0700) < 0 ||
        launch_step(daemon, &items, request, attachment) < 0)
        attachment_tell(attachment, "crowded", error_text());
    return 0;
}

struct signalling {
    const char *number;
    int signal;
    int count;
};

static void signal_step(struct strings *entry, bool is_supervised, void *context)
{
    struct signalling *signalling = context;
    const struct process_ref supervisor = {items_number(entry, "supervisor", 0),
                                           items_number(entry, "supervisor_start", 0)};

    if (!is_supervised ||
        (signalling->number && !text_equal(signalling->number, items_text(entry, "step", NULL))))
        return;
    process_ref_signal_with(supervisor, SIGNAL_FOR_STEP, signalling->signal);
    signalling->count++;
}

int steps_signal(const struct daemon *daemon, int64_t id, const char *number, int signal)
{
    AUTO_FREE char *book = steps_book_path(daemon, id);
    struct signalling signalling = {number, signal};

    return book_each_running(book, signal_step, &signalling) < 0 ? -1 : signalling.count;
}

static void write_as_lost(struct strings *entry, bool is_supervised, void *out)
{
    size_t length = 0;

    (void)is_supervised;
    book_mark_lost(entry);

    AUTO_FREE char *bytes = book_pack(entry, &length);

    fwrite(bytes, 1, length, out);
}

/* A supervisor may be moving its step to the log just now. So the log is read last and stands last,
 * where it counts. */
void steps_store(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *book = steps_book_path(daemon, id);
    AUTO_FREE char *path = book_log_path(book);
    AUTO_FREE char *all = NULL;
    size_t size = 0;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&all, &size));

    book_each_running(book, write_as_lost, out);

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *log = fd < 0 ? NULL : file_read_fd(fd, path, LARGEST_LOG, &length);

    if (log)
        fwrite(log, 1, length, out);
    fclose(out);
    step_logs_replace(id, all, size);
}

void steps_drop_book(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *book = steps_book_path(daemon, id);
    progress_count progress = 0;

    /* A supervisor that has outlived its job may add its step to the log meanwhile. */
    for (int tries = 0; tries < 3 && access(book, F_OK) == 0; tries++)
        tree_delete(book, &progress);
}

void steps_drop_stale_books(struct daemon *daemon)
{
    AUTO_FREE char *folder = path_join(daemon->folder, "steps");
    AUTO_STRINGS struct strings names = {0};

    folder_list(folder, false, &names);
    STRINGS_EACH (name, &names)
        if (!runs_find(daemon, number_read(name, NULL)))
            steps_drop_book(daemon, number_read(name, NULL));
}
