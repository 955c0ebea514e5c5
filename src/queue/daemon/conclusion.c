#include "queue/daemon/conclusion.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cell/survey.h"
#include "job/start.h"
#include "linux/machine.h"
#include "linux/tool.h"
#include "queue/daemon/charges.h"
#include "queue/daemon/events.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/run_file.h"
#include "queue/daemon/steps.h"
#include "queue/store/jobs.h"
#include "queue/store/submissions.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <jansson.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define SWEEP_INTERVAL (5 * SECOND)

struct remains {
    char *problem;
    bool needs_sweep;
    char *held; /* the path */
};

static void notice_remains(struct cell *cell, enum cell_state state, void *context)
{
    struct remains *remains = context;

    if (job_was_started_in(cell) && state == CELL_HELD)
        text_replace(&remains->held, scratch_path(cell));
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
static bool cell_remains(struct daemon *daemon, struct job *job, char **held)
{
    AUTO_FREE char *name = text_format("%" PRId64, job->id);
    struct remains remains = {0};

    if (survey_cells(daemon->config, &(struct survey){name, .quiet = true, .visit = notice_remains,
                                                      .context = &remains}) != 0)
        text_replace(&remains.problem, text_format("its cell cannot be seen: %s", error_text()));
    *held = remains.held;
    if (remains.needs_sweep && clock_now() >= daemon->next_sweep) {
        daemon->next_sweep = clock_now() + SWEEP_INTERVAL;
        launch_sweep(daemon);
    }

    AUTO_FREE char *problem = remains.problem;

    if (problem && !text_equal(problem, job->note)) {
        text_replace(&job->note, text_copy(problem));
        jobs_update(job);
    }
    return problem;
}

static int64_t figure(const json_t *report, const char *key)
{
    const json_t *value = json_object_get(report, key);

    return json_is_integer(value) ? json_integer_value(value) : UNKNOWN_FIGURE;
}

static int64_t microseconds(const json_t *report, const char *key)
{
    const json_t *seconds = json_object_get(report, key);

    return json_is_number(seconds) ? (int64_t)(json_number_value(seconds) * 1e6 + 0.5)
                                   : UNKNOWN_FIGURE;
}

static enum event event_in(const json_t *report)
{
    const char *outcome = json_string_value(json_object_get(report, "outcome"));

    if (text_equal(outcome, "timeout"))
        return EVENT_TIME_UP;
    if (text_equal(outcome, "oom"))
        return EVENT_NO_MEMORY;
    if (text_equal(outcome, "cancelled"))
        return EVENT_DESTROYED;
    return figure(report, "exit_code") == 0 ? EVENT_SUCCESS : EVENT_FAILURE;
}

/* systemd may stop a job's scope before it stops us or the supervisors. */
static bool machine_is_stopping(void)
{
    AUTO_FREE char *state = NULL;

    return access("/run/systemd/system", F_OK) == 0 &&
           tool_run(&(struct tool){
               (const char *const[]){"systemctl", "show", "--property=SystemState", NULL},
               2 * SECOND, &state}) == 0 &&
           strstr(state, "=stopping");
}

/* In an orderly shutdown, the supervisors live to report the TERM that everything gets. The job may
 * answer that with any exit status. */
static bool was_cut_off(const json_t *report, bool rebooted)
{
    int64_t code = figure(report, "exit_code");
    enum event event = event_in(report);

    if (event != EVENT_DESTROYED && event != EVENT_FAILURE)
        return false;
    if (json_is_true(json_object_get(report, "shut_down")))
        return true;
    if (event == EVENT_DESTROYED)
        return rebooted;
    return (code == 128 + SIGTERM || code == 128 + SIGKILL) && (rebooted || machine_is_stopping());
}

/* A cell that was stuck when it was reported on may have become held since. */
static void end_as_reported(struct job *job, const json_t *report, const char *held_since)
{
    const char *held_then = json_string_value(json_object_get(report, "held"));
    const char *held = held_then ? held_then : held_since;
    enum event event = event_in(report);

    if (held)
        job->note = text_format("its scratch is held in %s", held);
    else
        job->note = text_copy_or_null(json_string_value(json_object_get(report, "error")));
    job->outcome = (struct outcome){
        .exit_code = figure(report, "exit_code"),
        .signal = figure(report, "signal"),
        .peak_memory = figure(report, "peak_memory_bytes"),
        .cpu_us = microseconds(report, "cpu_seconds"),
        .resident = figure(report, "largest_process_bytes"),
    };
    /* One that has had its warning signal may exit 0 with its work half done. */
    if (event == EVENT_SUCCESS && job->state == REQUEUING && job->preempted && !job->warned)
        event = EVENT_OUTRAN_PREEMPTION;
    events_apply(job, event);
}

static void end_as_lost(struct job *job, const char *held)
{
    AUTO_SUBMISSION struct submission submission = {0};

    submissions_read(job->submission, &submission);
    if (job->state != CANCELLING)
        job->note = text_format("the node restarted, or its supervisors were killed%s%s",
                                held ? "; its scratch is held in " : "", held ? held : "");
    events_apply(job, submission.requeue ? EVENT_INTERRUPTED : EVENT_LOST);
}

/* The job has not run, and keeps its place. */
static void put_back(struct daemon *daemon, struct job *job, const char *fault, const char *reason)
{
    events_apply(job, EVENT_FALSE_START);
    if (job->state != PENDING)
        return;
    if (text_equal(fault, "node")) {
        trouble_begin(daemon, reason);
        return;
    }
    job->wait_reasons |= WAIT_RETRY;
    job->note = text_format("to be tried again: %s", reason);
    jobs_update(job);
    trouble_plan_retry(daemon);
}

void conclude_run(struct daemon *daemon, struct run *run)
{
    AUTO_JOB struct job job = {0};
    AUTO_FREE char *text = run_file_read(daemon, run->job.id);

    if (!text || !jobs_read(run->job.id, &job))
        return;

    const char *after_pid = strchr(text, '\n');
    json_auto_t *report = after_pid ? json_loads(after_pid, 0, NULL) : NULL;
    bool rebooted = !text_equal(job.boot, machine_boot_id());
    AUTO_FREE char *held = NULL;

    if (!json_is_true(json_object_get(report, "clean")) && cell_remains(daemon, &job, &held))
        return;
    free_pointer(&job.note);

    const char *fault = json_string_value(json_object_get(report, "fault"));
    const char *error = json_string_value(json_object_get(report, "error"));

    /* After a power cut, the last that is known of it is when it was last charged. */
    if (!fault && (after_pid || rebooted))
        charges_settle(daemon, &job,
                       report || rebooted ? run_file_time(daemon, job.id) : clock_calendar());
    if (fault)
        put_back(daemon, &job, fault, error ? error : fault);
    else if (report && !was_cut_off(report, rebooted))
        end_as_reported(&job, report, held);
    else if (after_pid || rebooted) /* after a power cut, an empty run file proves nothing */
        end_as_lost(&job, held);
    else
        events_apply(&job, EVENT_FALSE_START);
    steps_store(daemon, run->job.id);
    run->is_over = true;
    run->is_requeued = job.state == PENDING;
}
