#include "queue/daemon/requests.h"

#include "base/items.h"
#include "base/memory.h"
#include "cell/holdings.h"
#include "config/validate.h"
#include "queue/daemon/administration.h"
#include "queue/daemon/admission.h"
#include "queue/daemon/capacity.h"
#include "queue/daemon/changes.h"
#include "queue/daemon/charges.h"
#include "queue/daemon/events.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/listing.h"
#include "queue/daemon/node_listing.h"
#include "queue/daemon/parts.h"
#include "queue/daemon/runs.h"
#include "queue/daemon/step_listing.h"
#include "queue/daemon/steps.h"
#include "queue/daemon/work.h"
#include "queue/store/backlog.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"

#include <signal.h>
#include <unistd.h>

struct call {
    struct daemon *daemon;
    struct client *client;
    const struct strings *request;
    struct target target;
    struct id_range jobs;     /* of the target, once the client is known to own them */
    struct task_ranges tasks; /* of those jobs, if the target has brackets */
    struct parts parts;       /* the jobs that it names, if the operation takes ranges */
    int64_t owner;            /* of the jobs */
    int64_t worked_for;       /* the submission to whose backlog it has added */
    struct strings answer;
    bool cancels;
};

static int submit(struct call *call)
{
    int64_t id = admit_job(call->daemon, call->request, call->client->uid, &call->answer);

    items_add_number(&call->answer, "id", id);
    call->worked_for = id;
    return id < 0 ? -1 : 0;
}

static int list(struct call *call)
{
    list_jobs(call->daemon, call->client->uid, call->target, call->request, &call->answer);
    return 0;
}

static int find(struct call *call)
{
    AUTO_IDS struct ids found = {0};
    int64_t last = progress_find_open(
        items_number(call->request, "uid", ANY_UID), items_text(call->request, "name", NULL),
        items_number(call->request, "after", 0), JOBS_PER_PAGE, &found);

    for (size_t i = 0; i < found.count; i++)
        items_add_number(&call->answer, "id", found.items[i]);
    items_add_number(&call->answer, "after", last);
    return 0;
}

static int node(struct call *call)
{
    describe_node(call->daemon, call->request, &call->answer);
    return 0;
}

static int pause_or_resume(struct call *call)
{
    administration_drain(call->daemon, call->request);
    return 0;
}

static int plan_downtime(struct call *call)
{
    return administration_downtime(call->daemon, call->request, &call->answer);
}

static int suspend(struct call *call)
{
    return administration_suspend(call->daemon, &call->parts, call->request, &call->answer);
}

static int reload(struct call *call)
{
    AUTO_STRINGS struct strings doubts = {0};

    if (settings_reload(call->daemon) < 0)
        return -1;
    config_validate_rules(call->daemon->config, &doubts);
    STRINGS_EACH (doubt, &doubts)
        items_add(&call->answer, "warning", doubt);
    return 0;
}

static int list_usage(struct call *call)
{
    if (!items_number(call->request, "goes_on", false))
        charges_settle_all(call->daemon);
    charges_list(call->request, &call->answer);
    return 0;
}

static int disclose(struct call *call)
{
    return figures_disclose(call->daemon, call->client->uid, call->request,
                            call->client->attachment);
}

static int update(struct call *call)
{
    call->worked_for = call->jobs.submission;
    if (changes_request(call->daemon, call->client->uid, &call->parts, call->request) < 0)
        return fail_in("job %s", items_text(call->request, "job", ""));
    return 0;
}

static int change_jobs(struct call *call, enum work work, int64_t argument)
{
    const struct parts *parts = &call->parts;

    call->worked_for = call->jobs.submission;
    for (size_t i = 0; i < parts->count; i++)
        backlog_add(work, parts->items[work_goes_backwards(work) ? parts->count - 1 - i : i],
                    argument, NULL);
    return 0;
}

static int cancel(struct call *call)
{
    call->cancels = !call->tasks.count;
    return change_jobs(call, WORK_CANCEL, call->client->uid);
}

static int requeue(struct call *call)
{
    AUTO_SUBMISSION struct submission submission = {0};

    if (submissions_read(call->jobs.submission, &submission) && submission.attached)
        return fail("an attached job cannot be requeued");
    return change_jobs(call, WORK_REQUEUE, call->client->uid);
}

static int64_t count_unfinished(const struct parts *parts, unsigned reasons)
{
    int64_t count = 0;

    for (size_t i = 0; i < parts->count; i++)
        count += jobs_count_unfinished(parts->items[i], reasons);
    return count;
}

static int release(struct call *call)
{
    int64_t uid = call->client->uid;
    int64_t left_held = uid == call->owner ? count_unfinished(&call->parts, WAIT_ADMINISTRATOR) : 0;

    if (left_held && left_held == count_unfinished(&call->parts, 0))
        return fail("only the queue's administrator can release a job that they have held");
    if (left_held)
        items_add(&call->answer, "warning", "the tasks that the administrator has held stay so");
    return change_jobs(call, WORK_RELEASE, uid);
}

static int hold(struct call *call)
{
    if (items_number(call->request, "release", false))
        return release(call);
    if (call->client->uid == call->owner || !items_number(call->request, "for_user", false))
        return change_jobs(call, WORK_HOLD, call->client->uid);
    /* In this order, or a job might start in between. */
    change_jobs(call, WORK_HOLD, call->owner);
    return change_jobs(call, WORK_DROP_WAITS, WAIT_ADMINISTRATOR);
}

static int send_signal(struct call *call, int64_t id)
{
    int64_t number = items_number(call->request, "signal", 0);
    int64_t audience = items_number(call->request, "audience", TO_SCRIPT);
    const char *step = items_text(call->request, "step", NULL);

    if (number <= 0 || number >= NSIG || audience < TO_SCRIPT || audience > TO_ALL)
        return fail("there is no such signal");
    if (step)
        return steps_signal(call->daemon, id, step, (int)number) > 0
                   ? 0
                   : fail("there is no running step %lld.%.20s", (long long)id, step);
    if (runs_find(call->daemon, id))
        runs_signal(call->daemon, id, (enum audience)audience, (int)number);
    return 0;
}

/* An array's id is that of its first task too. */
static int start_step(struct call *call)
{
    return steps_start(call->daemon, call->jobs.first, call->request, call->client->attachment);
}

static int list_steps(struct call *call)
{
    int64_t after = items_number(call->request, "after", 0);

    if (jobs_resolve(call->target, &call->jobs))
        step_listing_of_job(call->daemon, call->client->uid, call->jobs.first, after,
                            &call->answer);
    return 0;
}

static int await(struct call *call)
{
    struct client *client = call->client;

    client->parts = TAKE_AND_LEAVE(call->parts, (struct parts){0});
    client->target = call->target;
    client->attached = client->attachment >= 0;
    client->waits = true;
    if (client->attached)
        events_set_waiting(call->target.id, WAIT_CLIENT, false);
    return 0;
}

static int list_held(struct call *call)
{
    const char *id = items_text(call->request, "cell", NULL);

    if (holdings_list(call->daemon->config, call->client->uid, id, &call->answer) == 0)
        return 0;
    return call->answer.count
               ? 0
               : fail("the daemon cannot read all of its cells; ask for `jobcell check` as root");
}

static int release_held(struct call *call)
{
    const char *name = items_text(call->request, "cell", "");
    AUTO_STRINGS struct strings held = {0};

    if (holdings_list(call->daemon->config, call->client->uid, name, &held) < 0)
        return -1;
    return text_equal(items_text(&held, "name", NULL), name) ? launch_destroy(call->daemon, name)
                                                             : 0;
}

static const struct operation {
    const char *name;
    int (*whole)(struct call *call);
    int (*each)(struct call *call, int64_t id); /* for one job, or an array's that run */
    bool needs_job;
    bool for_anybodys_job;
    bool takes_ranges;
    bool needs_gpus_counted;
    const char *privilege; /* what only the administrator may do with it, or NULL */
} operations[] = {
    {"submit", submit, .needs_gpus_counted = true},
    {"list", list, .for_anybodys_job = true},
    {"find", find},
    {"node", node, .needs_gpus_counted = true},
    {"step", start_step, .needs_job = true},
    {"steps", list_steps, .for_anybodys_job = true},
    {"drain", pause_or_resume, .privilege = "drain it or resume it"},
    {"downtime", plan_downtime, .privilege = "plan a downtime"},
    {"suspend", suspend, .needs_job = true, .takes_ranges = true,
     .privilege = "suspend or resume a job"},
    {"reload", reload, .privilege = "have it read the config"},
    {"update", update, .needs_job = true, .takes_ranges = true, .needs_gpus_counted = true},
    {"usage", list_usage},
    {"figures", disclose},
    {"wait", await, .takes_ranges = true},
    {"held", list_held},
    {"release", release_held},
    {"cancel", cancel, .needs_job = true, .takes_ranges = true},
    {"requeue", requeue, .needs_job = true, .takes_ranges = true},
    {"hold", hold, .needs_job = true, .takes_ranges = true},
    {"signal", .each = send_signal, .needs_job = true},
};

static int find_own_jobs(struct call *call, const char *name)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_resolve(call->target, &call->jobs) || !jobs_read(call->jobs.first, &job))
        return fail("there is no job %.40s", name);
    if (call->client->uid != 0 && call->client->uid != job.uid)
        return fail("job %s is another user's", name);
    call->owner = job.uid;
    return 0;
}

static int find_parts(struct call *call, const char *name)
{
    if (parts_find(call->target.id, call->jobs, &call->tasks, &call->parts) < 0)
        return -1;
    return call->parts.count ? 0 : fail("there is no job %.40s", name);
}

static int perform(const struct operation *operation, struct call *call)
{
    const char *name = items_text(call->request, "job", NULL);

    if (operation->privilege && call->client->uid != geteuid())
        return fail("only the queue's administrator can %s", operation->privilege);
    if (operation->needs_gpus_counted)
        capacity_review_gpus(call->daemon);
    if (!name)
        return operation->needs_job ? fail("the request names no job") : operation->whole(call);
    if (operation->takes_ranges ? target_parse_with_ranges(name, &call->target, &call->tasks) < 0
                                : target_parse(name, &call->target) < 0)
        return -1;
    if (!operation->for_anybodys_job && find_own_jobs(call, name) < 0)
        return -1;
    if (operation->takes_ranges && find_parts(call, name) < 0)
        return -1;
    if (operation->whole)
        return operation->whole(call);
    if (call->jobs.first == call->jobs.last)
        return operation->each(call, call->jobs.first);
    EACH_RUN (run, call->daemon)
        if (run->job.id >= call->jobs.first && run->job.id <= call->jobs.last &&
            operation->each(call, run->job.id) < 0)
            return -1;
    return 0;
}

static int dispatch(struct call *call)
{
    const char *name = items_text(call->request, "do", "");

    if (items_number(call->request, "version", 0) != PROTOCOL_VERSION)
        return fail("the daemon speaks version %d of the queue's protocol; restart it if jobcell "
                    "was upgraded",
                    PROTOCOL_VERSION);
    for (size_t i = 0; i < LENGTH(operations); i++)
        if (text_equal(operations[i].name, name))
            return perform(&operations[i], call);
    return fail(UNKNOWN_REQUEST " '%.40s'", name);
}

/* A running job can be ended without the database, and its report will say that it was cancelled.
 * Returns whether that covers the whole request. */
static bool cancel_unrecorded(const struct call *call)
{
    const struct error cause = *error_current();
    int64_t ended = 0;

    EACH_RUN (run, call->daemon) {
        if (call->cancels && !run->is_new && run->job.id >= call->jobs.first &&
            run->job.id <= call->jobs.last) {
            ended += runs_push_to_end(call->daemon, run->job.id);
        }
    }
    *error_current() = cause;
    return ended == call->jobs.last - call->jobs.first + 1;
}

/* The first slice of what it has put on the backlog goes with the request. */
static int commit(const struct call *call)
{
    bool is_unfinished = call->worked_for && work_for(call->daemon, call->worked_for);

    if (database_commit() < 0)
        return -1;
    if (is_unfinished) {
        call->client->warnings = items_all(&call->answer, "warning");
        call->client->waits = true;
        call->client->awaits_backlog = call->worked_for;
    }
    return 0;
}

void requests_handle(struct client *client, const struct strings *request, void *context)
{
    struct service *service = context;
    struct call call = {&service->daemon, client, request, {0, NO_TASK}};

    settings_review(&service->daemon);
    database_begin();
    if (dispatch(&call) < 0) {
        database_rollback();
        server_refuse(&service->server, client);
    } else if (commit(&call) < 0 && !cancel_unrecorded(&call)) {
        server_refuse(&service->server, client);
    } else if (!client->waits) {
        server_answer(&service->server, client, &call.answer);
    }
    strings_free(&call.answer);
    task_ranges_free(&call.tasks);
    parts_free(&call.parts);
    service->daemon.has_news = true;
}
