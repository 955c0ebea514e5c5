/* On one machine, a broadcast is a copy into the job's cell. */
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/copy.h"
#include "linux/machine.h"
#include "linux/tool.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/step_options.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Those from `compress` on tune how a file crosses the network. */
#define FLAGS                                                                                      \
    "force,f preserve,p jobid,j= send-libs? compress,C? size,s= timeout,t= fanout,F= treewidth= "  \
    "exclude= verbose,v"
/* The source of an sbcast that another has started in the job. */
#define STANDARD_INPUT "/dev/stdin"

/* The file has no name until it is whole, so nothing is left however we end. A file system that
 * cannot do that gets a name that we remove, unless we are killed. */
struct draft {
    int folder;
    int fd;
    char *name;
    bool is_named;
};

static void draft_close(struct draft *draft)
{
    if (draft->is_named)
        unlinkat(draft->folder, draft->name, 0);
    close_fd(&draft->fd);
    close_fd(&draft->folder);
    free(draft->name);
}

static int draft_open(const char *destination, struct draft *draft)
{
    AUTO_FREE char *folder = path_parent(destination);

    draft->name = text_format(".sbcast-%08" PRIx32, machine_random());
    draft->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (draft->folder < 0)
        return -1;
    draft->fd = openat(draft->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (draft->fd < 0 && errno == EOPNOTSUPP) {
        draft->fd =
            openat(draft->folder, draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
        draft->is_named = draft->fd >= 0;
    }
    return draft->fd;
}

static int draft_link(const struct draft *draft, const char *name)
{
    return linkat(AT_FDCWD, path_of_fd(draft->fd).text, draft->folder, name, AT_SYMLINK_FOLLOW);
}

static int draft_publish(struct draft *draft, const char *name, bool replaces)
{
    if (draft_link(draft, name) == 0)
        return 0;
    if (errno != EEXIST || !replaces || (!draft->is_named && draft_link(draft, draft->name) < 0))
        return -1;
    draft->is_named = true;
    return renameat(draft->folder, draft->name, draft->folder, name);
}

static struct copy_state progress;

static void cancel_copy(int number)
{
    (void)number;
    progress.cancelled = true;
}

static int copy_here(const struct strings *flags, int source, const char *destination)
{
    __attribute__((cleanup(draft_close))) struct draft draft = {-1, -1};
    const struct sigaction action = {.sa_handler = cancel_copy};
    bool replaces = flags_has(flags, "force");
    struct stat status;

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    if (!replaces && faccessat(AT_FDCWD, destination, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return fail("Can't open `%s`: File exists; --force replaces it", destination);
    if (fstat(source, &status) < 0 || draft_open(destination, &draft) < 0 ||
        copy_data(source, draft.fd, &status, 1, &progress) < 0 ||
        fchmod(draft.fd, status.st_mode & 0777) < 0 ||
        (flags_has(flags, "preserve") &&
         futimens(draft.fd, (struct timespec[]){status.st_atim, status.st_mtim}) < 0) ||
        draft_publish(&draft, path_name(destination), replaces) < 0)
        return fail_errno("cannot copy to %s", destination);
    return 0;
}

/* Only a process of the job sees its /tmp. */
static int copy_from_outside(const struct strings *flags, int source, const char *destination)
{
    AUTO_STRINGS struct strings options =
        strings_split("overlap= silent= job-name=sbcast gres=none", " ");
    AUTO_STRINGS struct strings command = {0};

    items_add(&options, "jobid", items_text(flags, "jobid", NULL));
    strings_add(&command, tool_beside("jobcell-queue"));
    strings_add(&command, text_copy("sbcast"));
    strings_add(&command, text_format("--jobid=%s", items_text(flags, "jobid", "")));
    if (flags_has(flags, "force"))
        strings_add(&command, text_copy("--force"));
    if (flags_has(flags, "preserve"))
        strings_add(&command, text_copy("--preserve"));
    strings_add(&command, text_copy(STANDARD_INPUT));
    strings_add(&command, text_copy(destination));
    if (dup2(source, STDIN_FILENO) < 0)
        return fail_errno("cannot pass the file on");
    return step_options_run(&options, &command, "sbcast");
}

static char *name_destination(const char *source, const char *given)
{
    AUTO_FREE char *whole = *given && given[strlen(given) - 1] == '/'
                                ? path_join(given, path_name(source))
                                : text_copy(given);

    return path_absolute(whole);
}

static int read_options(char **words, struct strings *flags, struct strings *operands)
{
    items_add(flags, "jobid", getenv("SLURM_JOB_ID"));
    items_add(flags, "force", getenv("SBCAST_FORCE"));
    items_add(flags, "preserve", getenv("SBCAST_PRESERVE"));
    if (flags_parse(FLAGS, words, false, flags, operands) < 0)
        return -1;
    if (operands->count != 2)
        return fail("Need two file names, have %zu names", operands->count);
    if (!text_has_word("no n", " ", items_text(flags, "send-libs", "no")))
        return fail("cannot honour --send-libs; the job sees the machine's libraries anyway");

    const char *job = items_text(flags, "jobid", NULL);

    if (!job)
        return fail("Need a job id to run this command. Run from within a job, or use --jobid");

    AUTO_FREE char *without_step = text_copy_part(job, strcspn(job, "."));

    items_add(flags, "jobid", without_step);
    return 0;
}

static int sbcast(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    struct stat status;

    if (read_options(words, &flags, &operands) < 0)
        return -1;

    const char *path = operands.items[0];
    bool is_passed = text_equal(path, STANDARD_INPUT);
    AUTO_CLOSE int source = is_passed ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

    if (source < 0 || fstat(source, &status) < 0)
        return fail_errno("Can't open `%s`", path);
    if (S_ISDIR(status.st_mode))
        return fail("Can't open `%s`: it is a folder", path);

    AUTO_FREE char *destination = name_destination(path, operands.items[1]);

    if (!destination)
        return -1;
    if (text_equal(items_text(&flags, "jobid", NULL), getenv("JOBCELL_ID")) ||
        (is_passed && getenv("SLURM_STEP_ID")))
        return copy_here(&flags, source, destination);
    return copy_from_outside(&flags, source, destination);
}

const struct slurm_command sbcast_command = {"sbcast", "SOURCE DEST", FLAGS, sbcast};
