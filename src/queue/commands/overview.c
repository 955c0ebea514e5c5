#include "queue/commands/overview.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/client/client.h"

#include <inttypes.h>
#include <stdlib.h>

static struct holder *holder_of(struct overview *overview, const struct strings *job)
{
    int64_t uid = items_number(job, "uid", 0);

    for (size_t i = 0; i < overview->user_count; i++)
        if (overview->users[i].uid == uid)
            return &overview->users[i];
    overview->users = memory_grow(overview->users, overview->user_count, sizeof *overview->users);
    overview->users[overview->user_count] =
        (struct holder){uid, text_copy(items_text(job, "user", ""))};
    return &overview->users[overview->user_count++];
}

static void add_entry(struct entries *entries, const struct strings *job)
{
    entries->items = memory_grow(entries->items, entries->count, sizeof *entries->items);
    entries->items[entries->count++] =
        (struct entry){strings_copy(job), 1, items_number(job, "task", -1)};
}

/* Only one job has the reason Resources, and those behind it Priority. */
static const char *kind_of_wait(const struct strings *job)
{
    const char *reason = items_text(job, "reason", "");

    return text_has_word("Resources Priority JobArrayTaskLimit", " ", reason) ? "" : reason;
}

static bool continues(const struct entry *entry, const struct strings *job)
{
    return items_text(job, "array", NULL) && jobs_are_alike(job, &entry->job) &&
           text_equal(kind_of_wait(job), kind_of_wait(&entry->job));
}

static void add_job(const struct strings *job, void *context)
{
    struct overview *overview = context;
    struct entries *waiting = &overview->waiting;
    struct holder *holder = holder_of(overview, job);

    if (!text_equal(items_text(job, "state", NULL), "PENDING")) {
        add_entry(&overview->running, job);
        holder->running++;
        holder->has.of[CPUS] +=
            items_text(job, "suspended", NULL) ? 0 : items_number(job, "cpus", 0);
        holder->has.of[MEMORY] += items_number(job, "memory", 0);
        holder->has.of[GPUS] += items_number(job, "gpus", 0);
        return;
    }
    holder->waiting++;
    if (!waiting->count || !continues(&waiting->items[waiting->count - 1], job)) {
        add_entry(waiting, job);
        return;
    }
    waiting->items[waiting->count - 1].count++;
    waiting->items[waiting->count - 1].last_task = items_number(job, "task", -1);
}

static int sooner_first(const void *left, const void *right)
{
    static const struct {
        const char *key;
        int64_t otherwise;
    } keys[] = {
        {"expected_start", NEVER}, {"preemptible", 0}, {"front", 0}, {"nice", 0}, {"id", 0}};

    for (size_t i = 0; i < LENGTH(keys); i++) {
        int64_t a =
            items_number(&((const struct entry *)left)->job, keys[i].key, keys[i].otherwise);
        int64_t b =
            items_number(&((const struct entry *)right)->job, keys[i].key, keys[i].otherwise);

        if (a != b)
            return a < b ? -1 : 1;
    }
    return 0;
}

int overview_read(struct overview *overview)
{
    AUTO_STRINGS struct strings details = {0};

    if (client_each_job(NULL, false, add_job, overview) < 0)
        return -1;
    for (size_t i = 0; i < overview->user_count; i++)
        items_add_number(&details, "past_of", overview->users[i].uid);
    if (client_ask("node", NULL, &details, &overview->node) < 0)
        return -1;

    AUTO_STRINGS struct strings pasts = items_all(&overview->node, "past");

    for (size_t i = 0; i < overview->user_count && i < pasts.count; i++)
        overview->users[i].past = number_read(pasts.items[i], NULL);
    if (overview->waiting.count)
        qsort(overview->waiting.items, overview->waiting.count, sizeof(struct entry), sooner_first);
    return 0;
}

static void free_entries(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        strings_free(&entries->items[i].job);
    free_pointer(&entries->items);
}

void overview_free(struct overview *overview)
{
    strings_free(&overview->node);
    free_entries(&overview->running);
    free_entries(&overview->waiting);
    for (size_t i = 0; i < overview->user_count; i++)
        free_pointer(&overview->users[i].name);
    free_pointer(&overview->users);
}

const struct strings *overview_job(const struct overview *overview, int64_t id)
{
    for (size_t i = 0; i < overview->running.count; i++)
        if (items_number(&overview->running.items[i].job, "id", 0) == id)
            return &overview->running.items[i].job;
    return NULL;
}

char *overview_label(const struct entry *entry)
{
    if (entry->count == 1)
        return job_label(&entry->job);
    return text_format("%s_[%s-%" PRId64 "]", items_text(&entry->job, "array", ""),
                       items_text(&entry->job, "task", ""), entry->last_task);
}
