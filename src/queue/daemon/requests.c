#include "queue/daemon/requests.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/admission.h"
#include "queue/daemon/database.h"
#include "queue/daemon/jobs.h"
#include "queue/daemon/listing.h"
#include "queue/daemon/runs.h"

#include <signal.h>
#include <unistd.h>

struct call {
    struct daemon *daemon;
    struct client *client;
    const struct strings *request;
    struct target target;
    struct strings answer;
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

static int drain(struct call *call)
{
    const char *reason = items_text(call->request, "reason", NULL);

    if (call->client->uid != geteuid())
        return fail("only the queue's administrator can drain it or resume it");
    SQL("DELETE FROM drain");
    if (reason)
        SQL("INSERT INTO drain VALUES (substr(?, 1, 1000))", TEXT(reason));
    return 0;
}

static void end_job(struct daemon *daemon, int64_t id, const char *wish)
{
    if (SQL("SELECT state = 'RUNNING' FROM jobs WHERE id = ?", NUMBER(id))) {
        SQL("UPDATE jobs SET wish = ? WHERE id = ? AND wish IS NOT 'cancel'", TEXT(wish),
            NUMBER(id));
        daemon->has_wishes = true;
    } else if (text_equal(wish, "cancel") &&
               SQL("SELECT 1 FROM jobs WHERE id = ? AND ended IS NULL", NUMBER(id))) {
        jobs_cancel_pending(id);
    }
}

static int cancel(struct call *call, int64_t id)
{
    end_job(call->daemon, id, "cancel");
    return 0;
}

static int requeue(struct call *call, int64_t id)
{
    if (SQL("SELECT attached FROM jobs JOIN families ON families.id = family WHERE jobs.id = ?",
            NUMBER(id)))
        return fail("an attached job cannot be requeued");
    if (SQL("SELECT ended FROM jobs WHERE id = ?", NUMBER(id)))
        jobs_put_back(id, true);
    else
        end_job(call->daemon, id, "requeue");
    return 0;
}

static int hold(struct call *call, int64_t id)
{
    SQL("UPDATE jobs SET blocks = blocks & ~? | ? WHERE id = ? AND ended IS NULL",
        NUMBER(BLOCK_HELD), NUMBER(items_number(call->request, "release", 0) ? 0 : BLOCK_HELD),
        NUMBER(id));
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
        SQL("UPDATE jobs SET blocks = blocks & ~? WHERE id = ?", NUMBER(BLOCK_DETACHED),
            NUMBER(call->target.id));
    return 0;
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
    {"drain", drain},
    {"wait", await},
    {"cancel", .each = cancel},
    {"requeue", .each = requeue},
    {"hold", .each = hold},
    {"signal", .each = send_signal},
};

static int perform(const struct operation *operation, struct call *call)
{
    const char *job = items_text(call->request, "job", NULL);
    AUTO_IDS struct ids ids = {0};

    if (!job)
        return operation->whole ? operation->whole(call) : fail("the request names no job");
    if (target_parse(job, &call->target) < 0 ||
        (!operation->for_anybodys_job && jobs_find(call->target, &ids) < 0))
        return -1;
    if (ids.count && call->client->uid != 0 &&
        call->client->uid != SQL("SELECT uid FROM jobs WHERE id = ?", NUMBER(ids.items[0])))
        return fail("job %s is another user's", job);
    if (operation->whole)
        return operation->whole(call);
    for (size_t i = 0; i < ids.count; i++)
        if (operation->each(call, ids.items[i]) < 0)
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

void requests_handle(struct client *client, const struct strings *request, void *context)
{
    struct service *service = context;
    struct call call = {&service->daemon, client, request, {0, -1}};

    database_begin();
    if (dispatch(&call) < 0) {
        database_rollback();
        server_refuse(&service->server, client);
    } else if (database_commit() < 0) {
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
    end_job(&service->daemon, client->target.id, "cancel");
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
    AUTO_IDS struct ids ids = {0};

    EACH_ROW(row,
             "SELECT jobs.id FROM families JOIN jobs ON jobs.id = families.id WHERE attached AND "
             "state = 'PENDING' AND submitted < ?",
             NUMBER(clock_calendar() - MINUTE))
    ids_add(&ids, row_number(row, 0));
    for (size_t i = 0; i < ids.count; i++)
        if (!requests_find_attached(service, ids.items[i]))
            jobs_cancel_pending(ids.items[i]);
}

/* A job that never ran has no exit code, and counts as 1. */
#define WORST                                                                                      \
    "SELECT max(CASE WHEN state = 'COMPLETED' THEN 0 ELSE max(coalesce(exit_code, 1), 1) END) "    \
    "FROM jobs WHERE "

/* Returns the worst exit code, or -1 while a job is left. As with a shell, a wait for all of a
 * user's jobs speaks of those since the last such wait. */
static int64_t outcome(const struct client *client)
{
    const struct target *target = &client->target;

    if (target->id)
        return jobs_are_unfinished(*target)
                   ? -1
                   : SQL(WORST IS_TARGET, NUMBER(target->id), NUMBER(target->task));
    if (SQL("SELECT 1 FROM jobs INDEXED BY unfinished_of WHERE ended IS NULL AND uid = ? LIMIT 1",
            NUMBER(client->uid)))
        return -1;
    return SQL(WORST "uid = ?1 AND id > coalesce((SELECT last FROM waits WHERE uid = ?1), 0)",
               NUMBER(client->uid));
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
        SQL("REPLACE INTO waits SELECT ?, max(id) FROM jobs", NUMBER(told.items[i]));
        database_commit();
    }
}
