/* The file is read with the caller's own rights. The daemon only says where it is. */
#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/event.h"
#include "queue/client/client.h"
#include "queue/commands/commands.h"

#include <fcntl.h>
#include <unistd.h>

#define FOLLOW_INTERVAL (SECOND / 5)

static const struct setting options[] = {
    {OPTION("follow", VALUE_FLAG, follow), .help = "go on until the job ends (-f)"},
    {0},
};

struct log {
    const char *wanted;
    bool started;
    bool ended;
    bool ours;
    char *path;
    char *note;
};

static void notice(const struct strings *job, struct log *log)
{
    log->started = items_text(job, "started", NULL) || items_number(job, "restarts", 0);
    log->ended = items_text(job, "ended", NULL);
    log->ours = items_text(job, "work_dir", NULL);
    text_replace(&log->path, job_file(job, "output"));
    text_replace(&log->note, text_copy_or_null(items_text(job, "note", NULL)));
}

/* The id of an array is also that of its first task. */
static int look(struct log *log)
{
    AUTO_STRINGS struct strings job = {0};

    if (client_read_job(log->wanted, &job) < 0)
        return -1;
    if (!job.count)
        return fail("there is no job %s", log->wanted);
    notice(&job, log);
    if (!log->path)
        return fail("job %s %s", log->wanted,
                    log->ours ? "is attached, and has no file" : "is another user's");
    return 0;
}

static int copy_rest(int fd)
{
    char bytes[64 << 10];

    for (ssize_t got = 0; (got = read(fd, bytes, sizeof bytes));)
        if (got < 0 ? fail_errno("cannot read the output") < 0
                    : file_write_all(STDOUT_FILENO, bytes, (size_t)got) < 0)
            return -1;
    return 0;
}

static int show(struct log *log, bool follow)
{
    AUTO_CLOSE int fd = -1;

    for (;; event_wait(-1, 0, clock_now() + FOLLOW_INTERVAL)) {
        if (look(log) < 0)
            return -1;
        if (fd < 0 && log->started)
            fd = open(log->path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 && log->started && log->ended)
            return log->note ? fail("job %s: %s", log->wanted, log->note)
                             : fail_errno("cannot open %s", log->path);
        if (fd >= 0 && copy_rest(fd) < 0)
            return -1;
        if (log->ended || !follow)
            return 0;
    }
}

static int logs(const struct invocation *invocation)
{
    struct log log = {invocation->operands.items[0]};
    int result = invocation->operands.count > 1 ? fail("logs takes one job")
                                                : show(&log, invocation->follow);

    free_pointer(&log.path);
    free_pointer(&log.note);
    return result < 0 ? command_fail(EXIT_NOT_DONE) : EXIT_DONE;
}

const struct command logs_command = {
    .name = "logs",
    .synopsis = "[-f] ID",
    .summary = "Print a job's output",
    .options = {options},
    .operands = 1,
    .takes_job_ids = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = logs,
};
