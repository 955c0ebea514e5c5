#include "queue/tasks/streams.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/units.h"
#include "job/variables.h"
#include "queue/compat/flags.h"
#include "queue/tasks/broadcast.h"
#include "queue/tasks/funnel.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_FILE "/dev/null"

struct streams {
    const struct task_plan *plan;
    struct strings values; /* for file name patterns */
    struct broadcast *input;
    struct funnel *output;
};

/* Errors follow the output, but not to nowhere. */
static const char *option_for(const struct strings *flags, int fd)
{
    const char *output = items_text(flags, "output", "all");

    if (fd == STDIN_FILENO)
        return items_text(flags, "input", "all");
    if (fd == STDOUT_FILENO)
        return output;
    return items_text(flags, "error", strcasecmp(output, "none") == 0 ? "all" : output);
}

/* NULL stands for srun's own. */
static char *file_of(struct streams *streams, int fd, int64_t rank)
{
    const struct task_plan *plan = streams->plan;
    const char *option = option_for(&plan->flags, fd);
    int64_t only_rank = 0;

    if (flags_has(&plan->flags, "pty"))
        return rank ? text_copy(NO_FILE) : NULL;
    if (strcasecmp(option, "all") == 0 || text_equal(option, "-"))
        return NULL;
    if (strcasecmp(option, "none") == 0)
        return text_copy(NO_FILE);
    if (count_parse(option, &only_rank) == 0 && only_rank < plan->tasks)
        return rank == only_rank ? NULL : text_copy(NO_FILE);

    AUTO_STRINGS struct strings values = strings_copy(&streams->values);

    items_add_number(&values, "t", rank);
    return pattern_fill(option, &values);
}

static int open_file(const char *path, int flags)
{
    int fd = file_open_with_folders(path, flags | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

/* Before any task starts, since they may share a file. A FIFO's reader must not see an end. */
static int empty_files(struct streams *streams)
{
    for (int64_t rank = 0; rank < streams->plan->tasks; rank++) {
        for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
            AUTO_FREE char *path = file_of(streams, fd, rank);

            if (path && truncate(path, 0) < 0 && errno != ENOENT && errno != EINVAL)
                return fail_errno("cannot open %s", path);
        }
    }
    return 0;
}

struct streams *streams_new(const struct task_maker *maker)
{
    struct streams *streams = memory_zeroed(sizeof *streams);
    AUTO_FREE char *job_and_step =
        text_format("%s.%s", items_text(&maker->variables, "SLURM_JOB_ID", ""),
                    items_text(&maker->variables, "SLURM_STEP_ID", ""));

    *streams = (struct streams){maker->plan, job_pattern_values(&maker->variables), broadcast_new(),
                                funnel_new()};
    items_add(&streams->values, "J", job_and_step);
    if (*items_text(&maker->plan->flags, "open-mode", "truncate") == 'a' ||
        empty_files(streams) == 0)
        return streams;
    streams_finish(streams);
    return NULL;
}

/* A reader of its own, from where ours stands; or -1. */
static int reopen_input(void)
{
    struct stat status;

    if (fstat(STDIN_FILENO, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;

    AUTO_CLOSE int fd = open(path_of_fd(STDIN_FILENO).text, O_RDONLY | O_CLOEXEC);

    return lseek(fd, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET) < 0 ? -1 : TAKE_FD(fd);
}

static int open_input(struct streams *streams, struct task *task)
{
    const struct task_plan *plan = streams->plan;
    AUTO_FREE char *path = file_of(streams, STDIN_FILENO, task->rank);
    bool is_shared = plan->tasks > 1 && !flags_has(&plan->flags, "pty") &&
                     count_parse(option_for(&plan->flags, STDIN_FILENO), &(int64_t){0}) < 0;
    int *fd = &task->fds[STDIN_FILENO];

    if (path)
        *fd = open_file(path, O_RDONLY);
    else if (!is_shared)
        return 0;
    else if ((*fd = reopen_input()) < 0)
        *fd = broadcast_add(streams->input);
    return *fd < 0 ? -1 : 0;
}

static char *label_of(const struct task_plan *plan, int64_t rank)
{
    int width = snprintf(NULL, 0, "%" PRId64, plan->tasks - 1);

    return flags_has(&plan->flags, "label") ? text_format("%*" PRId64 ": ", width, rank) : NULL;
}

/* Tasks that share srun's output must not tear each other's lines, and only --pty gives a
 * terminal. */
static int open_output(struct streams *streams, struct task *task, int which)
{
    const struct task_plan *plan = streams->plan;
    AUTO_FREE char *path = file_of(streams, which, task->rank);
    AUTO_FREE char *label = label_of(plan, task->rank);
    AUTO_CLOSE int file = path ? open_file(path, O_WRONLY | O_CREAT | O_APPEND) : -1;
    bool needs_relay = label || (!path && (plan->tasks > 1 || isatty(which)));
    bool in_lines = label || (plan->tasks > 1 && !flags_has(&plan->flags, "unbuffered"));

    if (path && file < 0)
        return -1;
    if (!needs_relay || flags_has(&plan->flags, "pty") || text_equal(path, NO_FILE)) {
        task->fds[which] = TAKE_FD(file);
        return 0;
    }
    task->fds[which] = funnel_add(streams->output, path ? TAKE_FD(file) : which, label, in_lines);
    return task->fds[which] < 0 ? -1 : 0;
}

int streams_open_task(struct streams *streams, struct task *task)
{
    task->takes_terminal = task->rank == 0 && flags_has(&streams->plan->flags, "pty");
    if (open_input(streams, task) < 0 || open_output(streams, task, STDOUT_FILENO) < 0)
        return -1;
    return open_output(streams, task, STDERR_FILENO);
}

int streams_start(struct streams *streams)
{
    return broadcast_start(streams->input) < 0 ? -1 : funnel_start(streams->output);
}

void streams_finish(struct streams *streams)
{
    if (!streams)
        return;
    broadcast_finish(streams->input);
    funnel_finish(streams->output);
    strings_free(&streams->values);
    free(streams);
}
