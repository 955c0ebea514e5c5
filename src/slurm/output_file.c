#include "slurm/output_file.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/pattern.h"
#include "base/units.h"
#include "job/variables.h"
#include "linux/errand.h"
#include "linux/event.h"
#include "slurm/job_table.h"
#include "slurm/release.h"
#include "slurm/ties.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* How much of the file's end is searched. */
#define TAIL MIB

enum column {
    ID,
    USER,
    LEADER,
    BATCH_FLAG,
    BATCH_HOST,
    ARRAY_JOB,
    ARRAY_TASK,
    NAME,
    FOLDER,
    ERROR_PATTERN,
    OUTPUT_PATTERN,
};

/* Patterns, and not scontrol's paths: each release fills in other letters, and some wrongly. */
#define FIELDS                                                                                     \
    "JobID UserID HetJobID BatchFlag BatchHost ArrayJobID ArrayTaskID Name WorkDir StdErr StdOut"

/* It points into `table`. NULL on failure. */
static char *const *ask_row(const struct cell *cell, const char *job, struct job_table *table)
{
    const struct controller controller = ties_of(cell).controller;
    char *const *row =
        job_table_ask_for(&controller, FIELDS, job, table) < 0 ? NULL : job_table_find(table, job);

    if (!row || number_read(row[USER], NULL) == cell->user.uid)
        return row;
    error_set(0, "the controller has that id for another user's job");
    return NULL;
}

static bool is_set(const char *field)
{
    return *field && !text_equal(field, "N/A") && !text_equal(field, "(null)");
}

/* Without the job's folder, whose name is no pattern. */
static const char *pattern_in(char *const *row)
{
    const char *pattern = row[is_set(row[ERROR_PATTERN]) ? ERROR_PATTERN : OUTPUT_PATTERN];
    AUTO_FREE char *folder = text_format("%s/", row[FOLDER]);
    /* What squeue before 24.05 makes up for a job that names no file, even for an array's task. */
    AUTO_FREE char *made_up = text_format("%sslurm-%s.out", folder, row[ID]);

    if (!is_set(pattern) || text_equal(pattern, made_up))
        return is_set(row[ARRAY_TASK]) ? "slurm-%A_%a.out" : "slurm-%j.out";
    return text_after(pattern, folder) ? text_after(pattern, folder) : pattern;
}

/* What %N stands for. A node's name need not be that of its host. */
static char *ask_host_name(const struct controller *controller, const char *node)
{
    AUTO_FREE char *version = controller_version(controller);
    const char *argv[] = {"sinfo", "--noheader", "--all", "--format=%n", "--nodes", node, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (release_has(version, "NAMES_NODE"))
        return text_copy(node);
    if (!version || controller_ask(controller, argv, &lines) < 0)
        return NULL;
    if (lines.count)
        return text_copy_part(lines.items[0], strcspn(lines.items[0], "."));
    error_set(0, "the controller does not list node %s", node);
    return NULL;
}

static int make_path(char *const *row, const struct cell *cell, char **path)
{
    const struct ties ties = ties_of(cell);
    const char *pattern = pattern_in(row);
    AUTO_STRINGS struct strings any_host = strings_split("N=host", " ");
    bool names_host = pattern_varies_with(pattern, &any_host, "N");
    AUTO_FREE char *host = names_host ? ask_host_name(&ties.controller, row[BATCH_HOST]) : NULL;
    AUTO_STRINGS struct strings variables = {0};

    if (names_host && !host)
        return -1;
    items_add(&variables, "SLURM_JOB_ID", row[ID]);
    items_add(&variables, "SLURM_JOB_USER", cell->user.name);
    items_add(&variables, "SLURM_JOB_NAME", row[NAME]);
    items_add(&variables, "SLURM_JOB_SLUID", items_text(&cell->staging.values, "S", NULL));
    items_add(&variables, "SLURM_RESTART_COUNT", items_text(&cell->staging.values, "r", ties.run));
    items_add(&variables, "SLURMD_NODENAME", host);
    if (is_set(row[ARRAY_TASK])) {
        items_add(&variables, "SLURM_ARRAY_JOB_ID", row[ARRAY_JOB]);
        items_add(&variables, "SLURM_ARRAY_TASK_ID", row[ARRAY_TASK]);
    }

    AUTO_FREE char *name = job_file_name(pattern, &variables);

    *path = *name == '/' ? TAKE(name) : path_join(row[FOLDER], name);
    return 0;
}

int output_file_find(const struct cell *cell, char **path)
{
    AUTO_JOB_TABLE struct job_table own = {0};
    AUTO_JOB_TABLE struct job_table leaders = {0};
    char *const *row = ask_row(cell, cell->id, &own);

    /* Only the first part of a heterogeneous job runs the script. */
    if (row && is_set(row[LEADER]) && !text_equal(row[LEADER], row[ID]))
        row = ask_row(cell, row[LEADER], &leaders);
    if (!row)
        return -1;
    return text_equal(row[BATCH_FLAG], "0") ? 0 : make_path(row, cell, path);
}

struct postscript {
    const struct user *user;
    const char *path;
    const char *text;
    const char *mark;
};

static bool has_near_end(int fd, const char *mark)
{
    AUTO_FREE char *tail = memory_zeroed(TAIL);
    ssize_t length = pread(fd, tail, TAIL, MAX(lseek(fd, 0, SEEK_END) - TAIL, 0));

    return length > 0 && memmem(tail, (size_t)length, mark, strlen(mark));
}

static bool ends_in_mid_line(int fd)
{
    char last = '\n';

    return pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n';
}

/* Over NFS, only a lock keeps nodes from appending at one offset. But some file systems have none,
 * and anybody who can read the file can keep it locked. */
static void lock_if_possible(int fd)
{
    struct retry retry = retry_until(clock_now() + 2 * SECOND);

    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && retry_wait(&retry))
        continue;
}

static int append(const void *context)
{
    const struct postscript *postscript = context;
    AUTO_CLOSE int fd =
        open(postscript->path, O_RDWR | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno("cannot open %s", postscript->path);
    if (!S_ISREG(status.st_mode))
        return 0;
    lock_if_possible(fd);
    if (has_near_end(fd, postscript->mark))
        return 0;

    AUTO_FREE char *text = text_format("%s%s", ends_in_mid_line(fd) ? "\n" : "", postscript->text);

    /* A file server may refuse only when it is sent the data. */
    if (file_write_all(fd, text, strlen(text)) < 0 || fsync(fd) < 0)
        return fail_errno("cannot write to %s", postscript->path);
    return 0;
}

static int append_as_user(const void *context, progress_count *progress)
{
    (void)progress;
    return user_act_as(((const struct postscript *)context)->user, append, context);
}

int output_file_add(const struct cell *cell, const char *path, const char *text, const char *mark)
{
    const struct postscript postscript = {&cell->user, path, text, mark};

    return errand_run(&(struct errand){"writing to the job's output", append_as_user, &postscript,
                                       cell->kill_timeout});
}
