#include "queue/daemon/waiters.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/events.h"
#include "queue/store/backlog.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/marks.h"

#include <sys/param.h>

/* If this fails, the job finds no client when it is to start, and waits to be cancelled. */
void waiters_lose(const struct client *client, void *context)
{
    struct service *service = context;

    if (!client->attached)
        return;
    database_begin();
    if (state_is_active(events_apply_to(client->target.id, EVENT_CANCEL)))
        service->daemon.runs_are_stale = true;
    database_commit();
    service->daemon.has_news = true;
}

const struct client *waiters_find_attached(const struct service *service, int64_t id)
{
    for (const struct client *client = service->server.clients; client; client = client->next)
        if (client->waits && client->attached && client->target.id == id)
            return client;
    return NULL;
}

void waiters_cancel_abandoned(struct service *service)
{
    AUTO_IDS struct ids ids = jobs_list_attached(clock_calendar() - MINUTE);

    for (size_t i = 0; i < ids.count; i++)
        if (!waiters_find_attached(service, ids.items[i]))
            events_apply_to(ids.items[i], EVENT_CANCEL);
}

static int64_t outcome_of_parts(struct client *client)
{
    const struct parts *parts = &client->parts;
    int64_t worst = 0;

    /* All the way round, since a job that had ended may have been requeued. */
    for (size_t i = 0; i < parts->count; i++) {
        if (jobs_any_unfinished(parts->items[client->unfinished_part]))
            return -1;
        client->unfinished_part = (client->unfinished_part + 1) % parts->count;
    }
    for (size_t i = 0; i < parts->count; i++) {
        int64_t status = jobs_status(parts->items[i]);

        worst = MAX(worst, status);
    }
    return worst;
}

/* Returns the worst exit code, or -1 while a job is left. As with a shell, a wait for all of a
 * user's jobs speaks of those since the last such wait. */
static int64_t outcome(struct client *client)
{
    if (client->target.id)
        return outcome_of_parts(client);
    if (jobs_any_unfinished_of(client->uid))
        return -1;
    return jobs_worst_status(client->uid, marks_read_waited(client->uid) + 1, INT64_MAX);
}

static void answer_if_done(struct server *server, struct client *client)
{
    AUTO_STRINGS struct strings answer = {0};

    database_begin();

    bool is_done = !backlog_has(client->awaits_backlog);

    items_add_number(&answer, "id", client->awaits_backlog);
    STRINGS_EACH (warning, &client->warnings)
        items_add(&answer, "warning", warning);
    if (database_commit() == 0 && is_done)
        server_answer(server, client, &answer);
}

void waiters_refuse_unfinished(struct service *service)
{
    error_prefix("the request is stored, and will be finished once this is mended");
    for (struct client *client = service->server.clients; client; client = client->next)
        if (client->waits && client->awaits_backlog)
            server_refuse(&service->server, client);
}

void waiters_answer(struct service *service)
{
    AUTO_IDS struct ids told = {0};

    for (struct client *client = service->server.clients; client; client = client->next) {
        AUTO_STRINGS struct strings answer = {0};

        if (client->waits && client->awaits_backlog)
            answer_if_done(&service->server, client);
        if (!client->waits || client->awaits_backlog)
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
