/* The daemon's one loop. Nothing in memory matters: at any point it may be killed and started
 * again. */
#include "queue/daemon/daemon.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/event.h"
#include "linux/interrupt.h"
#include "linux/lock.h"
#include "linux/trust.h"
#include "queue/daemon/capacity.h"
#include "queue/daemon/charges.h"
#include "queue/daemon/events.h"
#include "queue/daemon/home.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/outsiders.h"
#include "queue/daemon/requests.h"
#include "queue/daemon/runs.h"
#include "queue/daemon/schedule.h"
#include "queue/daemon/steps.h"
#include "queue/daemon/waiters.h"
#include "queue/daemon/work.h"
#include "queue/policy/limits.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

/* How long a job that has ended is remembered. */
#define RETENTION (30 * DAY)
#define USAGE_RETENTION (400 * DAY)

struct loop {
    struct service service;
    int lock;
    int inotify;    /* says when the last supervisor has closed a run file */
    int lock_watch; /* in it: another daemon has opened the lock */
    int both;       /* an epoll of that and the server */
    int64_t began;
    int64_t next_round;
    int64_t next_upkeep;
    int64_t paused_until; /* after a failure, so that it is not repeated at full speed */
    bool must_reload;     /* the runs in memory are of a transaction that failed */
    bool skips_backlog;   /* for one round, since that may have been what made the last one fail */
};

static void keep_socket(struct loop *loop)
{
    const struct daemon *daemon = &loop->service.daemon;

    if (server_keep_socket(&loop->service.server, daemon->config, path_name(daemon->folder)) < 0)
        log_error();
}

/* A client that finds no socket starts a daemon, which is how we hear that ours is gone. */
static void read_notifications(struct loop *loop)
{
    struct daemon *daemon = &loop->service.daemon;
    char bytes[4096] __attribute__((aligned(8)));

    for (ssize_t got = 0; (got = read(loop->inotify, bytes, sizeof bytes)) > 0;
         daemon->has_news = true) {
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const void *)at;
            struct run *run = event->len ? runs_find(daemon, strtoll(event->name, NULL, 10)) : NULL;

            if (event->mask & IN_Q_OVERFLOW)
                runs_check_supervisors(daemon);
            else if (event->wd == loop->lock_watch)
                keep_socket(loop);
            else if (run)
                run->unsupervised = true;
            at += sizeof *event + event->len;
        }
    }
}

static int start_supervisors(struct loop *loop, struct run *run)
{
    const struct client *client = waiters_find_attached(&loop->service, run->job.id);
    AUTO_SPEC struct spec spec = {0};

    if (launch_read_spec(&loop->service.daemon, run->job.id, &spec) < 0)
        return -1;
    if (spec.attached && !client) {
        database_begin();
        events_set_waiting(run->job.id, WAIT_CLIENT, true);
        if (database_commit() < 0)
            return -1;
        return fail("its client has gone");
    }
    runs_note_spec(run, &spec);
    /* The next round sets its reminders. */
    if (spec.warning_signal || run->job.mail)
        loop->service.daemon.has_news = true;
    if (launch(&loop->service.daemon, &spec, run->job.id, spec.attached ? client->attachment : -1) <
        0)
        return fail_blaming(BLAME_NODE);
    return 0;
}

static void pause_after_failure(struct loop *loop)
{
    log_error();
    loop->next_round = loop->paused_until = clock_now() + SECOND;
}

/* A run file from an earlier run of the job must be gone before the next start is on disk. */
static bool start_is_safe(const struct daemon *daemon)
{
    EACH_RUN (run, daemon)
        if (run->is_requeued)
            return false;
    return true;
}

static bool any_job_is_ready(void)
{
    AUTO_IDS struct ids uids = jobs_list_ready_users();

    return uids.count;
}

/* Whether a job waits for something of which nothing tells us: a disk or a GPU to be there, an
 * outsider to let go, a promise or a downtime to end, or a limit in the config to be raised. */
static bool depends_on_the_unannounced(const struct daemon *daemon)
{
    if (daemon->has_set_aside)
        return true;
    return (outsiders_have_any(&daemon->outsiders) || daemon->turns.blocked_since ||
            limits_of_config(daemon->config).apply ||
            marks_read_downtime(clock_calendar(), NULL).end) &&
           any_job_is_ready();
}

/* Returns when there is more of it. */
static int64_t work_off_backlog(struct loop *loop)
{
    struct daemon *daemon = &loop->service.daemon;

    if (loop->skips_backlog)
        return clock_now() + SECOND;

    int64_t next = work_in_turns(daemon);

    return daemon->runs_are_stale ? clock_now() : next;
}

/* Ends and starts go to disk together, and only then take effect. */
static void do_round(struct loop *loop)
{
    struct daemon *daemon = &loop->service.daemon;

    settings_review(daemon);
    daemon->has_news = false;
    database_begin();
    loop->next_round = postman_attend(daemon);

    int64_t next_for_runs = runs_attend(daemon);

    loop->next_round = MIN(loop->next_round, next_for_runs);

    int64_t next_retry = trouble_retry_jobs(daemon);

    loop->next_round = MIN(loop->next_round, next_retry);
    capacity_review(daemon);

    int64_t next_work = work_off_backlog(loop);

    loop->next_round = MIN(loop->next_round, next_work);
    /* So that a personal daemon stays. */
    if (daemon->trouble.reason && any_job_is_ready())
        loop->next_round = MIN(loop->next_round, clock_now() + MINUTE);
    outsiders_attend(daemon);
    if (clock_now() < loop->paused_until)
        loop->next_round = MIN(loop->next_round, loop->paused_until);
    else if (start_is_safe(daemon))
        schedule(daemon);
    else
        loop->next_round = loop->paused_until = clock_now() + SECOND / 10;
    if (depends_on_the_unannounced(daemon))
        loop->next_round = MIN(loop->next_round, clock_now() + SECOND);
    daemon->has_news |= postman_is_due(&daemon->postman) && !loop->skips_backlog;
    /* The starts may have added to it. */
    if (!loop->skips_backlog && !work_is_done())
        daemon->has_news = true;
    loop->skips_backlog = database_commit() < 0;
    if (loop->skips_backlog) {
        trouble_begin(daemon, error_text());
        pause_after_failure(loop);
        waiters_refuse_unfinished(&loop->service);
        loop->must_reload = true;
        return;
    }
    runs_drop_ended(daemon);
    EACH_RUN (run, daemon) {
        if (TAKE_AND_LEAVE(run->is_new, false) && start_supervisors(loop, run) < 0) {
            if (error_current()->blame == BLAME_NODE)
                trouble_begin(daemon, error_text());
            error_prefix("job %lld", (long long)run->job.id);
            pause_after_failure(loop);
            run->unsupervised = true;
        }
    }
    waiters_answer(&loop->service);
}

/* Also removes the run files of jobs whose end reached the disk just before a crash. */
static int load(struct loop *loop)
{
    struct daemon *daemon = &loop->service.daemon;
    AUTO_FREE char *folder = path_join(daemon->folder, "runs");
    AUTO_STRINGS struct strings names = {0};

    database_begin();
    runs_load(daemon);
    free(daemon->turns.standings);
    daemon->turns = marks_read_turns();
    work_reconsider(WAIT_TOO_LARGE | WAIT_RETRY);
    if (database_commit() < 0 || folder_list(folder, false, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, name);

        if (!runs_find(daemon, strtoll(name, NULL, 10)) && unlink(path) < 0)
            return fail_errno("cannot remove %s", path);
    }
    steps_drop_stale_books(daemon);
    loop->must_reload = false;
    return 0;
}

static void do_upkeep(struct loop *loop)
{
    loop->next_upkeep = clock_now() + MINUTE;
    runs_check_supervisors(&loop->service.daemon);
    keep_socket(loop);
    database_keep_room();
    /* A file that the config includes may have changed, or one that was not there. */
    loop->service.daemon.settings.is_due = true;
    database_begin();
    if (clock_now() >= loop->began + MINUTE)
        waiters_cancel_abandoned(&loop->service);
    charges_settle_all(&loop->service.daemon);
    usage_forget(clock_calendar() - USAGE_RETENTION);
    if (work_forget(clock_calendar() - RETENTION))
        loop->next_upkeep = clock_now() + SECOND;
    if (database_commit() < 0)
        log_error();
}

static int take_lock(struct loop *loop)
{
    AUTO_FREE char *path = path_join(loop->service.daemon.folder, "lock");

    loop->lock = file_open_private(path, O_RDWR | O_CREAT);
    if (loop->lock < 0)
        return fail_errno("cannot open %s", path);
    /* One that has just been killed may not be gone yet. */
    for (struct retry retry = retry_until(clock_now() + 2 * SECOND); lock_try(loop->lock, 0) < 0;)
        if (!retry_wait(&retry))
            return fail("another daemon serves this queue");
    return 0;
}

static int open_all(struct loop *loop, struct amounts wanted)
{
    struct daemon *daemon = &loop->service.daemon;
    AUTO_FREE char *runs = path_join(daemon->folder, "runs");
    AUTO_FREE char *lock = path_join(daemon->folder, "lock");

    /* Ours come above the descriptors that a job's supervisors are given. */
    for (int fd = STDERR_FILENO + 1; fd < FIRST_ATTACHED_FD + ATTACHED_FDS; fd++)
        dup3(STDIN_FILENO, fd, O_CLOEXEC);
    if (trust_make_folder(daemon->config->data_dir, 0755) < 0 ||
        trust_make_folder(daemon->folder, 0700) < 0 || take_lock(loop) < 0 ||
        capacity_measure(daemon, wanted) < 0 || home_open(daemon) < 0 ||
        server_open(&loop->service.server, daemon->config, path_name(daemon->folder)) < 0)
        return -1;
    loop->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    loop->both = epoll_create1(EPOLL_CLOEXEC);
    loop->lock_watch = inotify_add_watch(loop->inotify, lock, IN_OPEN);
    if (loop->lock_watch < 0 || inotify_add_watch(loop->inotify, runs, IN_CLOSE_WRITE) < 0 ||
        epoll_ctl(loop->both, EPOLL_CTL_ADD, loop->inotify, &(struct epoll_event){EPOLLIN}) < 0 ||
        epoll_ctl(loop->both, EPOLL_CTL_ADD, loop->service.server.epoll,
                  &(struct epoll_event){EPOLLIN}) < 0)
        return fail_errno("cannot watch %s", runs);
    if (!isatty(STDERR_FILENO))
        interrupt_note_hangups(&daemon->settings.is_due);
    return load(loop) < 0 ? -1 : interrupt_catch();
}

static bool is_idle(const struct loop *loop)
{
    return !loop->service.server.clients && !loop->service.daemon.run_count &&
           loop->next_round == NEVER && !loop->service.daemon.has_news;
}

static void serve(struct loop *loop, int64_t idle_exit)
{
    struct daemon *daemon = &loop->service.daemon;
    int64_t exit_at = NEVER;

    /* Soon, because a lock goes a moment after the notification that we may have been too late for.
     */
    loop->next_upkeep = clock_now() + SECOND;
    while (!event_interrupted()) {
        if (loop->must_reload && clock_now() >= loop->paused_until && load(loop) < 0)
            pause_after_failure(loop);

        trouble_attend(daemon);

        int64_t deadline = server_attend(&loop->service.server);

        read_notifications(loop);
        if (clock_now() >= loop->next_upkeep)
            do_upkeep(loop);
        daemon->has_news |=
            daemon->settings.is_due || (daemon->postman.letter && postman_is_due(&daemon->postman));
        if (!loop->must_reload && (daemon->has_news || clock_now() >= loop->next_round))
            do_round(loop);

        int64_t next_for_figures = figures_attend(daemon);

        deadline = MIN(deadline, next_for_figures);
        exit_at = idle_exit && is_idle(loop) ? MIN(exit_at, clock_now() + idle_exit) : NEVER;
        if (clock_now() >= exit_at)
            return;
        /* A client that has had its answer is freed in the next turn. */
        if (idle_exit && loop->service.server.clients)
            deadline = MIN(deadline, clock_now() + idle_exit);
        deadline = MIN(deadline, trouble_next_look(&daemon->trouble));
        deadline = MIN(MIN(deadline, exit_at), MIN(loop->next_round, loop->next_upkeep));
        event_wait(loop->both, POLLIN, daemon->has_news && !loop->must_reload ? 0 : deadline);
    }
}

void daemon_free(struct daemon *daemon)
{
    runs_free(daemon);
    trouble_free(&daemon->trouble);
    figures_free(&daemon->figures);
    postman_free(&daemon->postman);
    forecast_free(&daemon->outlook.forecast);
    outsiders_free(&daemon->outsiders);
    gpus_free(daemon);
    settings_free_latest(&daemon->settings);
    free_pointer(&daemon->machine.unfenced);
    free_pointer(&daemon->turns.standings);
    free_pointer(&daemon->topology);
}

int daemon_serve(const struct config *config, const char *jobcell, struct amounts wanted,
                 int64_t idle_exit)
{
    if (!config->data_dir)
        return fail("there is no folder for the queue's database; set DataDir or HOME");

    AUTO_FREE char *program = text_copy(jobcell);
    AUTO_FREE char *folder = home_find(config);
    struct loop loop = {.began = clock_now(), .lock = -1, .inotify = -1, .both = -1};

    loop.service.daemon = (struct daemon){config, .jobcell = program, .folder = folder};
    loop.service.server =
        (struct server){-1, -1, -1, NULL, requests_handle, waiters_lose, &loop.service};

    int result = open_all(&loop, wanted);

    if (result == 0) {
        /* A reboot may have left scratch behind. */
        if (loop.service.daemon.run_count)
            launch_sweep(&loop.service.daemon);
        serve(&loop, idle_exit);
    }
    server_close(&loop.service.server);
    daemon_free(&loop.service.daemon);
    database_close();
    close_fd(&loop.both);
    close_fd(&loop.inotify);
    close_fd(&loop.lock);
    return result;
}
