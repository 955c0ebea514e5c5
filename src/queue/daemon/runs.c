#include "queue/daemon/runs.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/survey.h"
#include "job/start.h"
#include "linux/lock.h"
#include "linux/machine.h"
#include "queue/daemon/database.h"
#include "queue/daemon/jobs.h"
#include "queue/daemon/launch.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/members/members.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* For what nothing announces: a stuck cell that clears, or a job that does not obey. */
#define POLL_INTERVAL (SECOND / 2)
#define SWEEP_INTERVAL (5 * SECOND)

void runs_free(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->run_count; i++) {
        free(daemon->runs[i].cores);
        free(daemon->runs[i].devices);
    }
    free_pointer(&daemon->runs);
    daemon->run_count = 0;
}

int64_t runs_warning_time(const struct spec *spec, int64_t age)
{
    int64_t limit = spec->request.limits.time;

    /* A second at least, for the job to set its handler. */
    return spec->warning_signal && limit
               ? clock_now() - age + MAX(limit - spec->warning_lead, SECOND)
               : NEVER;
}

void runs_load(struct daemon *daemon)
{
    runs_free(daemon);
    EACH_ROW(row, "SELECT id, uid, cpus, memory, gpus, scratch, span, started, cores, devices, "
                  "wish, warned FROM jobs WHERE state = 'RUNNING'")
    {
        AUTO_SPEC struct spec spec = {0};
        struct run run = {
            row_number(row, 0),
            row_number(row, 1),
            {{row_number(row, 2), row_number(row, 3), row_number(row, 4), row_number(row, 5)}},
            row_number(row, 6) ? row_number(row, 6) + row_number(row, 7) : NEVER,
            text_copy_or_null(row_text(row, 8)),
            text_copy_or_null(row_text(row, 9)),
            row_text(row, 10),
            NEVER};

        if (!row_number(row, 11) && launch_read_spec(daemon, run.id, &spec) == 0)
            run.warn_at = runs_warning_time(&spec, clock_calendar() - row_number(row, 7));
        daemon->runs = memory_grow(daemon->runs, daemon->run_count, sizeof run);
        daemon->runs[daemon->run_count++] = run;
    }
    runs_check_supervisors(daemon);
}

struct run *runs_find(struct daemon *daemon, int64_t id)
{
    for (size_t i = 0; i < daemon->run_count; i++)
        if (daemon->runs[i].id == id && !daemon->runs[i].is_over)
            return &daemon->runs[i];
    return NULL;
}

static bool is_supervised(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd >= 0 ? lock_is_taken(fd, 0) : errno != ENOENT;
}

void runs_check_supervisors(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->run_count; i++)
        daemon->runs[i].unsupervised |= !is_supervised(daemon, daemon->runs[i].id);
    daemon->has_news = true;
}

/* "" if there is none, and NULL if it cannot be read. */
static char *read_run_file(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    char *text = file_read(path);

    return !text && error_code() == ENOENT ? text_copy("") : text;
}

static struct process_ref find_front(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *text = read_run_file(daemon, id);
    char *end = text;
    struct process_ref front = {text ? strtoll(text, &end, 10) : 0};

    front.start = text ? strtoll(end, NULL, 10) : 0;
    return front;
}

static struct cell *open_cell(const struct daemon *daemon, int64_t id)
{
    AUTO_FREE char *name = text_format("%" PRId64, id);
    struct cell *cell = NULL;

    if (store_open(daemon->config, name, &cell) == 0 && !job_was_started_in(cell))
        cell_free(&cell);
    return cell;
}

void runs_signal(const struct daemon *daemon, int64_t id, enum audience audience, int number)
{
    AUTO_CELL struct cell *cell = open_cell(daemon, id);

    if (!cell || cell->state != CELL_LIVE)
        return;
    /* The front passes on every signal but the two that would act on itself. */
    if (audience == TO_SCRIPT && number != SIGKILL && number != SIGSTOP)
        process_ref_signal(find_front(daemon, id), number);
    else
        members_signal(cell, audience == TO_STEPS ? "srun" : NULL, number);
}

/* As `destroy` does, but without waiting. */
static void push_to_end(const struct daemon *daemon, int64_t id)
{
    AUTO_CELL struct cell *cell = open_cell(daemon, id);

    if (!cell || cell->state == CELL_STARTING) {
        process_ref_signal(find_front(daemon, id), SIGTERM);
    } else if (cell->state == CELL_LIVE) {
        process_ref_signal(cell->life.keeper, SIGTERM);
        cell_close(cell, ENDING_CANCELLED);
    } else if (cell->life.kill_at && clock_now() > cell->life.kill_at && !record_is_claimed(cell)) {
        members_signal(cell, NULL, SIGKILL);
    }
}

struct remains {
    char *problem;
    bool needs_sweep;
};

static void notice_remains(struct cell *cell, enum cell_state state, void *context)
{
    struct remains *remains = context;

    if (!job_was_started_in(cell) || state == CELL_HELD ||
        (cell->life.deleting && state != CELL_STUCK))
        return;
    remains->needs_sweep |=
        state == CELL_DEAD || (state == CELL_STUCK && !process_ref_alive(cell->life.warden));
    text_replace(&remains->problem, state == CELL_STUCK && cell->life.problem
                                        ? text_format("its cell is stuck: %s", cell->life.problem)
                                        : text_copy("its cell is being cleaned up"));
}

/* A job keeps its share of the node for as long as its cell has anything but files to delete. */
static bool cell_remains(const struct daemon *daemon, int64_t id)
{
    static int64_t next_sweep;
    AUTO_FREE char *name = text_format("%" PRId64, id);
    struct remains remains = {0};

    survey_cells(daemon->config, &(struct survey){name, .quiet = true, .visit = notice_remains,
                                                  .context = &remains});
    if (remains.needs_sweep && clock_now() >= next_sweep) {
        next_sweep = clock_now() + SWEEP_INTERVAL;
        launch_sweep(daemon);
    }

    AUTO_FREE char *problem = remains.problem;

    if (problem)
        SQL("UPDATE jobs SET note = ?1 WHERE id = ?2 AND note IS NOT ?1", TEXT(problem),
            NUMBER(id));
    return problem;
}

static int64_t figure(const json_t *report, const char *key)
{
    const json_t *value = json_object_get(report, key);

    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static const char *state_for(const json_t *report)
{
    const char *outcome = json_string_value(json_object_get(report, "outcome"));

    if (text_equal(outcome, "timeout"))
        return "TIMEOUT";
    if (text_equal(outcome, "oom"))
        return "OUT_OF_MEMORY";
    if (text_equal(outcome, "cancelled"))
        return "CANCELLED";
    return figure(report, "exit_code") == 0 ? "COMPLETED" : "FAILED";
}

/* In an orderly shutdown, the supervisors live to report the TERM that everything gets. */
static bool was_cut_off(const json_t *report)
{
    int64_t code = figure(report, "exit_code");

    return text_equal(state_for(report), "CANCELLED") ||
           (text_equal(state_for(report), "FAILED") &&
            (code == 128 + SIGTERM || code == 128 + SIGKILL));
}

static void record_ending(int64_t id, const json_t *report, bool started)
{
    bool cancelled = SQL("SELECT wish = 'cancel' FROM jobs WHERE id = ?", NUMBER(id));
    bool requeued = SQL("SELECT wish = 'requeue' OR (? AND requeue) FROM jobs JOIN families ON "
                        "families.id = family WHERE jobs.id = ?",
                        NUMBER(!report), NUMBER(id));
    const char *held = json_string_value(json_object_get(report, "held"));
    AUTO_FREE char *note =
        held ? text_format("its scratch is held in %s", held)
             : text_copy_or_null(json_string_value(json_object_get(report, "error")));
    struct ending ending = {report ? state_for(report) : "NODE_FAIL", figure(report, "exit_code"),
                            figure(report, "signal"), figure(report, "peak_memory_bytes"),
                            report ? note : "the node restarted, or its supervisors were killed"};

    /* One that succeeded before the cancel reached it has succeeded. */
    if (cancelled && !text_equal(ending.state, "COMPLETED")) {
        ending.state = "CANCELLED";
        ending.note = note;
    }
    if (!cancelled && (requeued || !started))
        jobs_put_back(id, started);
    else
        jobs_end(id, &ending);
}

static void conclude(const struct daemon *daemon, struct run *run)
{
    AUTO_FREE char *text = read_run_file(daemon, run->id);
    const char *rest = text ? strchr(text, '\n') : NULL;
    json_auto_t *report = rest ? json_loads(rest, 0, NULL) : NULL;
    bool rebooted =
        SQL("SELECT boot != ? FROM jobs WHERE id = ?", TEXT(machine_boot_id()), NUMBER(run->id));

    if (!text || (!json_is_true(json_object_get(report, "clean")) && cell_remains(daemon, run->id)))
        return;
    /* After a power cut, an empty run file proves nothing. */
    record_ending(run->id, rebooted && was_cut_off(report) ? NULL : report, rest || rebooted);
    run->is_over = true;
}

static void warn(const struct daemon *daemon, struct run *run)
{
    AUTO_SPEC struct spec spec = {0};

    run->warn_at = NEVER;
    SQL("UPDATE jobs SET warned = 1 WHERE id = ?", NUMBER(run->id));
    if (launch_read_spec(daemon, run->id, &spec) == 0)
        runs_signal(daemon, run->id, spec.warns_script ? TO_SCRIPT : TO_STEPS,
                    (int)spec.warning_signal);
}

int64_t runs_attend(struct daemon *daemon)
{
    int64_t next = NEVER;
    bool has_wishes = TAKE_AND_LEAVE(daemon->has_wishes, false);

    EACH_RUN (run, daemon) {
        if (has_wishes)
            run->must_end = SQL("SELECT wish NOT NULL FROM jobs WHERE id = ?", NUMBER(run->id));
        if (run->unsupervised)
            conclude(daemon, run);
        else if (run->must_end && clock_now() >= run->push_at) {
            run->push_at = clock_now() + POLL_INTERVAL;
            push_to_end(daemon, run->id);
        } else if (clock_now() >= run->warn_at)
            warn(daemon, run);
        if (!run->is_over)
            next = MIN(next, run->unsupervised || run->must_end ? clock_now() + POLL_INTERVAL
                                                                : run->warn_at);
    }
    return next;
}

void runs_drop_ended(struct daemon *daemon)
{
    for (size_t i = daemon->run_count; i-- > 0;) {
        struct run *run = &daemon->runs[i];

        if (!run->is_over)
            continue;

        AUTO_FREE char *path = run_file_path(daemon, run->id);

        unlink(path);
        free(run->cores);
        free(run->devices);
        *run = daemon->runs[--daemon->run_count];
    }
}
