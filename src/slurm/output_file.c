#include "slurm/output_file.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "job/variables.h"
#include "linux/errand.h"
#include "slurm/ties.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Between squeue's fields, since names and paths may have any letter that can be typed. */
#define BREAK "\037"
/* How much of the file's end is searched. */
#define TAIL MIB

enum column {
    ID,
    BATCH_FLAG,
    BATCH_HOST,
    ARRAY_JOB,
    ARRAY_TASK,
    NAME,
    FOLDER,
    ERROR_PATTERN,
    OUTPUT_PATTERN,
    COLUMNS
};

/* Keeps the empty ones. */
static struct strings split_row(char *line)
{
    struct strings row = {0};

    while (line)
        strings_add(&row, text_copy(strsep(&line, BREAK)));
    return row;
}

/* For the patterns, and not scontrol's paths: each release fills in other letters, some wrongly. */
static int ask_row(const struct controller *controller, const char *job, struct strings *row)
{
    static const char format[] =
        "--Format=JobID:" BREAK ",BatchFlag:" BREAK ",BatchHost:" BREAK ",ArrayJobID:" BREAK
        ",ArrayTaskID:" BREAK ",Name:" BREAK ",WorkDir:" BREAK ",StdErr:" BREAK ",StdOut:";
    const char *argv[] = {"squeue", "--noheader", "--all", "--states=all",
                          format,   "--jobs",     job,     NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
        return -1;
    /* The id of an array lists all its tasks. */
    for (size_t i = 0; i < lines.count; i++) {
        *row = split_row(lines.items[i]);
        if (row->count == COLUMNS && text_equal(row->items[ID], job))
            return 0;
        strings_free(row);
    }
    return fail("the controller does not list the job");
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

/* For %N, slurmstepd takes the short name of its host, which need not be that of its node. */
static char *ask_host_name(const struct controller *controller, const char *node)
{
    const char *argv[] = {"sinfo", "--noheader", "--all", "--format=%n", "--nodes", node, NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
        return NULL;
    if (lines.count)
        return text_copy_part(lines.items[0], strcspn(lines.items[0], "."));
    error_set(0, "the controller does not list node %s", node);
    return NULL;
}

static char *path_in(char *const *row, const struct cell *cell)
{
    const struct ties ties = ties_of(cell);
    const char *pattern = pattern_in(row);
    bool may_name_host = strchr(pattern, 'N');
    AUTO_FREE char *host = may_name_host ? ask_host_name(&ties.controller, row[BATCH_HOST]) : NULL;
    AUTO_STRINGS struct strings variables = {0};

    if (may_name_host && !host)
        return NULL;
    items_add(&variables, "SLURM_JOB_ID", cell->id);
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

    return *name == '/' ? TAKE(name) : path_join(row[FOLDER], name);
}

char *output_file_find(const struct cell *cell)
{
    const struct controller controller = ties_of(cell).controller;
    AUTO_STRINGS struct strings row = {0};

    if (ask_row(&controller, cell->id, &row) < 0)
        return NULL;
    return text_equal(row.items[BATCH_FLAG], "0") ? text_copy("") : path_in(row.items, cell);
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
    /* Over NFS, only a lock keeps nodes from appending at one offset. Some file systems have none.
     */
    flock(fd, LOCK_EX);
    if (has_near_end(fd, postscript->mark))
        return 0;
    /* A file server may refuse only when it is sent the data. */
    if (file_write_all(fd, postscript->text, strlen(postscript->text)) < 0 || fsync(fd) < 0)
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
