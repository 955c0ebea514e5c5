#include "cell/results/copier.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/results/pairs.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "linux/tree_size.h"
#include "resource/namespace/namespace.h"
#include "resource/namespace/passage.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

static struct copy_state *state_to_cancel;

/* The alarm interrupts a call that began just after the flag was set. */
static void cancel(int number)
{
    (void)number;
    state_to_cancel->cancelled = true;
    alarm(1);
}

static void cancel_on_signals(struct copy_state *state)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGALRM};

    state_to_cancel = state;
    signals_reset();
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = cancel}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

bool copier_spills(const struct copier *copier)
{
    return copier->direction == TRANSFER_SPILL || copier->direction == TRANSFER_SPILL_INSIDE;
}

static int open_source(const void *path)
{
    int fd = text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY);

    return fd < 0 ? fail_errno("cannot open %s", (const char *)path) : fd;
}

static char *folder_of(const char *destination)
{
    return pair_ends_in_slash(destination) ? text_copy(destination) : path_parent(destination);
}

static int open_folder_of(const void *destination)
{
    AUTO_FREE char *folder = folder_of(destination);

    if (pair_ends_in_slash(destination))
        mkdir(folder, 0777);
    int fd = open(folder, O_PATH | O_DIRECTORY);
    return fd < 0 ? fail_errno("cannot open %s", folder) : fd;
}

static int make_and_open_folder(const void *context)
{
    const struct copier *copier = context;

    for (int level = copier->folders_to_make; level > 0; level--) {
        AUTO_FREE char *given = folder_of(copier->destination);
        AUTO_FREE char *folder = path_tidy(given);

        for (int up = 1; up < level; up++)
            text_replace(&folder, path_parent(folder));
        mkdir(folder, 0777);
    }
    return open_folder_of(copier->destination);
}

/* Root's sweep may be the one to copy, and the job's links may lead through /proc/self. */
static int open_results_folder(const struct cell *cell, const struct copier *copier)
{
    if (cell_is_for_other_user(cell))
        fds_silence(STDIN_FILENO, STDERR_FILENO);
    if (chdir("/") < 0)
        return fail_errno("cannot enter /");
    return user_act_as(&cell->user, make_and_open_folder, copier);
}

static bool may_find_nothing(const struct cell *cell, const struct copier *copier)
{
    return copier->direction == TRANSFER_OUT && cell->policies.results_may_be_elsewhere;
}

int copier_open_on_host(const struct cell *cell, const struct step *step)
{
    const struct copier *copier = step->context;
    int fd = -1;

    /* Opening a FIFO may block, and nothing needs tidying yet. */
    signals_reset();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (copier->direction == TRANSFER_SPILL)
        fd = open_folder_of(copier->destination);
    else if (copier->direction == TRANSFER_SPILL_INSIDE)
        fd = open_folder_of("/");
    else if (copier->direction == TRANSFER_OUT)
        fd = open_results_folder(cell, copier);
    else
        fd = user_act_as(&cell->user, open_source, copier->only_tidies ? "/" : copier->source);
    if (fd >= 0)
        return fd;
    copier->outcome->error = *error_current();
    /* That is no failure if this node turns out to have nothing to deliver. */
    if (may_find_nothing(cell, copier) && (fd = open_folder_of("/")) >= 0)
        return fd;
    _exit(1);
}

/* A cell without namespaces has only its TMPDIR for /tmp. */
static char *path_in_cell(const struct cell *cell, const char *path)
{
    AUTO_FREE char *tmpdir = namespace_tmpdir(cell);

    if (cell->namespaces.mount || !path_within(path, "/tmp"))
        return text_copy(path);
    return text_format("%s%s", tmpdir, path + strlen("/tmp"));
}

/* A stream may have no end, and a teardown must. */
static int open_result(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail("%s is neither a plain file nor a folder", path);
    return open_source(path);
}

static int open_in_cell(const struct cell *cell, const struct copier *copier)
{
    bool inwards = copier->direction == TRANSFER_IN;
    AUTO_FREE char *path = path_in_cell(cell, inwards ? copier->destination : copier->source);
    AUTO_FREE char *folder = folder_of(path);

    if (!inwards)
        return open_result(copier->only_tidies ? "/" : path);
    return folder_make_all(folder, 0755) < 0 ? -1 : open_folder_of(path);
}

static void measure(const struct copier *copier, int source, const struct stat *status, bool walks)
{
    struct tree_size size = {.bytes = S_ISREG(status->st_mode) ? status->st_size : 0};

    if (walks && S_ISDIR(status->st_mode) && fchdir(source) == 0)
        tree_measure(".", &size, &copier->outcome->state.steps);
    copier->outcome->total = size.bytes;
}

/* A stage-in counts against the job's limits, and must leave most of them to its other steps. */
static int affordable_threads(const struct limits *limits)
{
    enum {
        PROCESSES_FOR_A_THREAD = 8,
        MEMORY_FOR_A_THREAD = 8 << 20
    };
    int64_t threads = INT_MAX;

    if (limits->pids)
        threads = MIN(threads, limits->pids / PROCESSES_FOR_A_THREAD);
    if (limits->memory)
        threads = MIN(threads, limits->memory / MEMORY_FOR_A_THREAD);
    return (int)MAX(threads, 1);
}

/* A private folder is open to everybody, which is not the job's choice for its results. */
static mode_t mode_to_withhold(const struct cell *cell, const struct copier *copier)
{
    AUTO_FREE char *source = path_tidy(copier->source);

    if (copier->direction == TRANSFER_OUT && strings_contain(&cell->namespaces.dirs, source))
        return S_ISVTX | S_IWGRP | S_IWOTH;
    return 0;
}

static int copy_or_tidy(const struct cell *cell, const struct copier *copier, int source,
                        int folder)
{
    AUTO_FREE char *source_name = pair_source_name(copier->source);
    bool into = pair_ends_in_slash(copier->destination);
    const char *name = into ? "." : path_name(copier->destination);
    AUTO_CLOSE int existing = openat(folder, name, O_PATH | O_DIRECTORY);

    struct stat status;

    if (copier->only_tidies) {
        if (existing >= 0)
            copy_tidy(existing, copier->temporary, &copier->outcome->state);
        return copy_tidy(folder, copier->temporary, &copier->outcome->state);
    }
    if (fstat(source, &status) < 0)
        return fail_errno("cannot look at %s", copier->source);
    into |= existing >= 0 && (copier->direction == TRANSFER_IN || !S_ISDIR(status.st_mode));
    if (into && text_equal(copier->source, "-"))
        return fail("%s is a folder; give standard input a file's name", copier->destination);
    measure(copier, source, &status, copier->measures);

    AUTO_STRINGS struct strings session = {0};

    if (copier->direction != TRANSFER_IN && cell->namespaces.mount)
        session = passages_of_session(cell, copier->source);
    return copy_run(&(struct copy){
        .source = source,
        .source_path = text_equal(copier->source, "-") ? "standard input" : copier->source,
        .folder = into ? existing : folder,
        .name = into ? source_name : name,
        .follows_name = !into,
        .omitted = &session,
        .rivalry = copier->rivalry,
        .temporary = copier->temporary,
        .durable = copier->direction != TRANSFER_IN,
        .lenient = copier_spills(copier),
        .withheld = mode_to_withhold(cell, copier),
        .threads = copier->direction == TRANSFER_IN ? affordable_threads(&cell->limits) : 0,
        .state = &copier->outcome->state,
    });
}

/* For a stage-in that has run out of space, and has taken back its part. */
static void measure_shortfall(const struct copier *copier, int source, int folder)
{
    struct stat status;
    struct statvfs disk;

    if (fstat(source, &status) < 0 || fstatvfs(folder, &disk) < 0)
        return;
    measure(copier, source, &status, true);

    int64_t total = copier->outcome->total;

    if (total <= (int64_t)(disk.f_blocks * disk.f_frsize))
        copier->outcome->shortfall = MAX(total - (int64_t)(disk.f_bavail * disk.f_frsize), 1);
}

int copier_main(const struct cell *cell, const struct step *step)
{
    const struct copier *copier = step->context;
    bool inwards = copier->direction == TRANSFER_IN;

    cancel_on_signals(&copier->outcome->state);
    AUTO_CLOSE int in_cell = open_in_cell(cell, copier);

    copier->outcome->has_no_source =
        copier->direction == TRANSFER_OUT && in_cell < 0 && error_code() == ENOENT;
    if (copier->outcome->has_no_source && may_find_nothing(cell, copier)) {
        copier->outcome->skipped = true;
        copier->outcome->succeeded = true;
        return 0;
    }
    if (*copier->outcome->error.text && !copier->only_tidies)
        return 1;

    AUTO_CLOSE int far_end = copier->direction == TRANSFER_SPILL_INSIDE
                                 ? open_folder_of(copier->destination)
                                 : step->host_fd;

    if (in_cell < 0 || far_end < 0 ||
        copy_or_tidy(cell, copier, inwards ? far_end : in_cell, inwards ? in_cell : far_end) < 0) {
        copier->outcome->error = *error_current();
        if (inwards && error_code() == ENOSPC && in_cell >= 0)
            measure_shortfall(copier, far_end, in_cell);
        return 1;
    }
    copier->outcome->succeeded = true;
    return 0;
}
