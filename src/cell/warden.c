#include "cell/warden.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/life.h"
#include "linux/child.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "record/history.h"
#include "record/record.h"

#include <sys/param.h>
#include <unistd.h>

#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)
/* A try that fails is kept short, since a sweep or a destroy has to wait for it. */
#define RETRY_TIMEOUT (2 * SECOND)
#define HISTORY_SECONDS 5

static void sleep_until(int64_t time)
{
    while (clock_now() < time)
        event_wait(-1, 0, time);
}

/* Returns whether the cell needs no more. */
static bool try_teardown(struct cell *cell, struct teardown *teardown)
{
    if (record_is_gone(cell))
        return true;
    if (cell_claim(cell, clock_now() + SECOND) < 0)
        return false;
    bool was_stuck = cell->state == CELL_STUCK;
    if (was_stuck)
        cell->kill_timeout = MIN(cell->kill_timeout, RETRY_TIMEOUT);

    bool done = record_is_gone(cell) || cell_teardown(cell, teardown) == 0;
    if (done && was_stuck)
        log_line("cell %s is no longer stuck", cell->id);
    else if (!done && !was_stuck)
        cell_log_stuck(cell);
    else if (done && cell->life.ending == ENDING_TIMEOUT)
        log_line("cell %s: time limit reached", cell->id);
    record_unlock(cell);
    teardown->yields = false; /* what is stuck is in a hurry */
    return done;
}

static _Noreturn void watch(struct cell *cell)
{
    /* Noted while we still share the parent's locks, so that no teardown can miss us. */
    if (process_ref_of(getpid(), &cell->life.warden) < 0 ||
        record_note(cell, &cell->life.warden) < 0 || record_reopen(cell) < 0)
        _exit(1);
    bool deletes = cell_is_handed_over(cell);
    struct teardown teardown = {.unattended = true, .yields = deletes, .defers_history = true};
    int kept[] = {cell->file.fd, deletes ? cell->namespaces.mount_fd : -1};

    daemon_detach("jobcell-warden", kept, LENGTH(kept));
    cell_disown(cell);
    cell->namespaces.mount_fd = kept[1];

    record_refresh(cell);
    if (!cell_is_closed(cell))
        sleep_until(cell->life.deadline);
    else if (cell->state == CELL_STUCK)
        sleep_until(clock_now() + FIRST_PAUSE);
    for (int64_t pause = FIRST_PAUSE; !try_teardown(cell, &teardown);
         pause = MIN(pause + pause / 2, LONGEST_PAUSE))
        sleep_until(clock_now() + pause);
    /* Nothing waits for this, so an alarm will do for a disk that hangs. */
    alarm(HISTORY_SECONDS);
    if (cell->account.released)
        history_write(cell);
    _exit(0);
}

void warden_dismiss(struct cell *cell)
{
    record_refresh(cell);
    if (cell->life.warden.pid != getpid())
        process_ref_end(cell->life.warden, clock_now() + cell->kill_timeout);
}

int warden_start(struct cell *cell)
{
    if (cell->life.warden.pid == getpid() && process_ref_alive(cell->life.warden))
        return 0;
    warden_dismiss(cell);

    pid_t pid = child_fork();
    if (pid == 0)
        watch(cell);
    /* We note it too, so that it is in the record by the time that we return. */
    return pid < 0 || process_ref_of(pid, &cell->life.warden) < 0
               ? -1
               : record_note(cell, &cell->life.warden);
}
