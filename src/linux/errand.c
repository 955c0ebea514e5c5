#include "linux/errand.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "linux/event.h"
#include "linux/fds.h"
#include "linux/shared.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

struct outcome {
    progress_count progress;
    _Atomic bool finished;
    int result;
    struct error error;
};

static _Noreturn void work(const struct errand *errand, pid_t parent, struct outcome *outcome)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    fds_close_except(NULL, 0);
    fds_silence(STDIN_FILENO, STDERR_FILENO);
    outcome->result = errand->work(errand->context, &outcome->progress);
    outcome->error = *error_current();
    outcome->finished = true;
    _exit(0);
}

static int await(const struct errand *errand, const struct child *child,
                 const struct outcome *outcome, struct progress_line *line)
{
    uint64_t seen = 0;
    int64_t deadline = clock_now() + errand->patience;

    while (!event_wait_child(child, MIN(MIN(deadline, line->next), clock_now() + SECOND))) {
        progress_draw(line, 0, 0, "%" PRIu64 " files: %s", (uint64_t)outcome->progress,
                      errand->what);
        if (outcome->progress != seen) {
            seen = outcome->progress;
            deadline = clock_now() + errand->patience;
        } else if (clock_now() >= deadline) {
            if (errand->straggler)
                process_ref_of(child->pid, errand->straggler);
            return fail_with(ETIMEDOUT, "%s made no progress for %s", errand->what,
                             duration_format(errand->patience).text);
        }
    }
    if (!outcome->finished)
        return fail_with(EINTR, "%s was cut short (status %d)", errand->what,
                         child_exit_code(child));
    *error_current() = outcome->error;
    return outcome->result;
}

int errand_run(const struct errand *errand)
{
    struct outcome *outcome = shared_new(sizeof *outcome);
    pid_t parent = getpid();
    int result = -1;

    if (!outcome)
        return -1;

    struct child child = {.pid = child_fork()};

    if (child.pid == 0)
        work(errand, parent, outcome);
    if (child.pid > 0) {
        struct progress_line line =
            errand->shows_progress ? progress_begin() : (struct progress_line){.next = NEVER};

        child_watch(&child);
        result = await(errand, &child, outcome, &line);
        progress_end(&line);
        child_abandon(&child);
        if (errand->tally)
            *errand->tally += (int64_t)outcome->progress;
    }
    shared_free(outcome, sizeof *outcome);
    return result;
}
