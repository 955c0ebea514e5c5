#include "queue/daemon/requests.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "cell/holdings.h"
#include "queue/daemon/admission.h"
#include "queue/daemon/events.h"
#include "queue/daemon/launch.h"
#include "queue/daemon/listing.h"
#include "queue/daemon/runs.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"
#include "queue/store/submissions.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

struct call {
    struct daemon *daemon;
    struct client *client;
    const struct strings *request;
    struct target target;
    struct id_range jobs; /* of the target, once the client is known to own them */
    struct strings answer;
    bool cancels;
};

static int submit(struct call *call)
{
    int64_t id = admit_job(call->daemon, call->request, call->client->uid);

    items_add_number(&call->answer, "id", id);
    return id < 0 ? -1 : 0;
}

static int list(struct call *call)
{
    list_jobs(call->daemon, call->client->uid, call->target, call->request, &call->answer);
    return 0;
}

static int node(struct call *call)
{
    describe_node(call->daemon, &call->answer);
    return 0;
}

static int pause_or_resume(struct call *call)
{
    const char *reason = items_text(call->request, "reason", NULL);

    if (call->client->uid != geteuid())
        return fail("only the queue's administrator can drain it or resume it");
    marks_write_pause(reason);
    if (!reason)
        trouble_dismiss(call->daemon);
    return 0;
}

static void tell_job(struct daemon *daemon, int64_t id, enum event event)
{
    if (state_is_active(events_apply_to(id, event)))
        daemon->runs_are_stale = true;
}

static int cancel(struct call *call, int64_t id)
{
    call->cancels = true;
    if (state_is_active(events_cancel(id, call->client->uid)))
        call->daemon->runs_are_stale = true;
    return 0;
}

static int requeue(struct call *call, int64_t id)
{
    AUTO_SUBMISSION struct submission submission = {0};

    if (submissions_read(call->jobs.submission, &submission) && submission.attached)
        return fail("an attached job cannot be requeued");
    tell_job(call->daemon, id, EVENT_REQUEUE);
    return 0;
}

static int hold(struct call *call, int64_t id)
{
    events_set_waiting(id, WAIT_HELD, !items_number(call->request, "release", 0));
    return 0;
}

static int send_signal(struct call *call, int64_t id)
{
    int64_t number = items_number(call->request, "signal", 0);
    int64_t audience = items_number(call->request, "audience", TO_SCRIPT);

    if (number <= 0 || number >= NSIG || audience < TO_SCRIPT || audience > TO_ALL)
        return fail("there is no such signal");
    if (runs_find(call->daemon, id))
        runs_signal(call->daemon, id, (enum audience)audience, (int)number);
    return 0;
}

static int await(struct call *call)
{
    struct client *client = call->client;

    client->target = call->target;
    client->attached = client->fds[0] >= 0;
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
    int (*each)(struct call *call, int64_t id); /* for each job of the target */
    bool for_anybodys_job;
} operations[] = {
    {"submit", submit},
    {"list", list, .for_anybodys_job = true},
    {"node", node},
    {"drain", pause_or_resume},
    {"wait", await},
    {"held", list_held},
    {"release", release_held},
    {"cancel", .each = cancel},
    {"requeue", .each = requeue},
    {"hold", .each = hold},
    {"signal", .each = send_signal},
};

static int find_own_jobs(struct call *call, const char *name)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_resolve(call->target, &call->jobs) || !jobs_read(call->jobs.first, &job))
        return fail("there is no job %lld", (long long)call->target.id);
    if (call->client->uid != 0 && call->client->uid != job.uid)
        return fail("job %s is another user's", name);
    return 0;
}

static int perform(const struct operation *operation, struct call *call)
{
    const char *name = items_text(call->request, "job", NULL);

    if (!name)
        return operation->whole ? operation->whole(call) : fail("the request names no job");
    if (target_parse(name, &call->target) < 0 ||
        (!operation->for_anybodys_job && find_own_jobs(call, name) < 0))
        return -1;
    if (operation->whole)
        return operation->whole(call);
    /* The last first, so that a cancelled task's place in a throttle goes to none of the others. */
    for (int64_t id = call->jobs.last; id >= call->jobs.first; id--)
        if (operation->each(call, id) < 0)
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
    return fail("the daemon does not know the request '%.40s'", name);
}

/* A running job can be ended without the database, and its report will say that it was cancelled.
 * Returns whether that covers the whole request. */
static bool cancel_unrecorded(const struct call *call)
{
    const struct error cause = *error_current();
    int64_t ended = 0;

    EACH_RUN (run, call->daemon) {
        if (call->cancels && !run->is_new && run->id >= call->jobs.first &&
            run->id <= call->jobs.last) {
            ended += runs_push_to_end(call->daemon, run->id);
        }
    }
    *error_current() = cause;
    return ended == call->jobs.last - call->jobs.first + 1;
}

void requests_handle(struct client *client, const struct strings *request, void *context)
{
    struct service *service = context;
    struct call call = {&service->daemon, client, request, {0, NO_TASK}};

    database_begin();
    if (dispatch(&call) < 0) {
        database_rollback();
        server_refuse(&service->server, client);
    } else if (database_commit() < 0 && !cancel_unrecorded(&call)) {
        server_refuse(&service->server, client);
    } else if (!client->waits) {
        server_answer(&service->server, client, &call.answer);
    }
    strings_free(&call.answer);
    service->daemon.has_news = true;
}

/* If this fails, the job finds no client when it is to start, and waits to be cancelled. */
void requests_lose(const struct client *client, void *context)
{
    struct service *service = context;

    if (!client->attached)
        return;
    database_begin();
    tell_job(&service->daemon, client->target.id, EVENT_CANCEL);
    database_commit();
    service->daemon.has_news = true;
}

const struct client *requests_find_attached(const struct service *service, int64_t id)
{
    for (const struct client *client = service->server.clients; client; client = client->next)
        if (client->waits && client->attached && client->target.id == id)
            return client;
    return NULL;
}

void requests_cancel_abandoned(struct service *service)
{
    AUTO_IDS struct ids ids = jobs_list_attached(clock_calendar() - MINUTE);

    for (size_t i = 0; i < ids.count; i++)
        if (!requests_find_attached(service, ids.items[i]))
            events_apply_to(ids.items[i], EVENT_CANCEL);
}

static bool keep_worst(const struct job *job, void *context)
{
    int64_t *worst = context;

    *worst = MAX(*worst, job_exit_status(job));
    return true;
}

/* Returns the worst exit code, or -1 while a job is left. As with a shell, a wait for all of a
 * user's jobs speaks of those since the last such wait. */
static int64_t outcome(const struct client *client)
{
    struct job_filter filter = {.last = INT64_MAX, .uid = client->uid};
    struct id_range range = {0};
    int64_t worst = 0;

    if (client->target.id) {
        jobs_resolve(client->target, &range);
        if (jobs_any_unfinished(range))
            return -1;
        filter = (struct job_filter){range.first, range.last, ANY_UID};
    } else {
        if (jobs_any_unfinished_of(client->uid))
            return -1;
        filter.first = marks_read_waited(client->uid) + 1;
    }
    jobs_visit(filter, keep_worst, &worst);
    return worst;
}

void requests_answer_waiting(struct service *service)
{
    AUTO_IDS struct ids told = {0};

    for (struct client *client = service->server.clients; client; client = client->next) {
        AUTO_STRINGS struct strings answer = {0};

        if (!client->waits)
            continue;
        database_begin();

        int64_t code = outcome(client);

        if (database_commit() < 0 || code < 0)
            continue;
        if (!client->target.id)
            ids_add(&told, client->uid);
        items_add_number(&answer, "exit_code", code);
        server_answer(&service->server, client, &answer);
    }
    for (size_t i = 0; i < told.count; i++) {
        database_begin();
        marks_write_waited(told.items[i], jobs_next_id() - 1);
        database_commit();
    }
}
