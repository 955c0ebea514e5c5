#include "queue/compat/views/kill_order.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/client/client.h"
#include "queue/compat/compat.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct victim {
    int64_t id;
    struct target target; /* an array's id is its first task's too, so a task goes by its index */
    int64_t step;
    bool is_pending;
    bool is_ours;
};

static const char *words_for(enum kill_error error)
{
    switch (error) {
    case KILL_DENIED:
        return "Access/permission denied";
    case KILL_NO_SUCH_JOB:
        return "Invalid job id specified";
    case KILL_NOT_NOW:
        return "Job can not be altered now, try again later";
    default:
        return "Job/step already completing or completed";
    }
}

static char *name_with_step(const char *name, int64_t step)
{
    return step < 0 ? text_copy(name) : text_format("%s.%" PRId64, name, step);
}

static void complain(const char *name, int64_t step, const char *words)
{
    AUTO_FREE char *whole = name_with_step(name, step);
    AUTO_FREE char *safe = text_printable(words);

    fprintf(stderr, "scancel: error: Kill job error on job %sid %s: %s\n", step < 0 ? "" : "step ",
            whole, safe);
}

void kill_order_remark(const char *name, enum kill_error error)
{
    complain(name, WHOLE_JOB, words_for(error));
}

void kill_order_miss(struct kill_order *order, const char *name)
{
    if (!order->is_quiet)
        complain(name, order->step, words_for(KILL_NO_SUCH_JOB));
    order->status = MAX(order->status, 1);
}

static void refuse(struct kill_order *order, const char *name, int64_t step, enum kill_error error)
{
    complain(name, step, words_for(error));
    order->status = MAX(order->status, (int)error);
}

/* The end of the input is a no. */
static bool user_agrees(const struct kill_order *order, const struct strings *job)
{
    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *whole = name_with_step(label, order->step);
    AUTO_FREE char *question = text_format(
        "Cancel %s_id=%s name=%s partition=%s [y/n]? ", order->step < 0 ? "job" : "step", whole,
        items_text(job, "name", ""), items_text(job, "partition", PARTITION));
    AUTO_FREE char *safe = text_printable(question);
    char line[128] = "";

    while (!*line || !strchr("yYnN", *line)) {
        fputs(safe, stdout);
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin))
            return false;
    }
    return *line == 'y' || *line == 'Y';
}

void kill_order_add(struct kill_order *order, const struct strings *job)
{
    int64_t id = items_number(job, "id", 0);
    const struct victim victim = {
        .id = id,
        .target = {items_number(job, "array", id), items_number(job, "task", NO_TASK)},
        .step = order->step,
        .is_pending = text_equal(items_text(job, "state", NULL), "PENDING"),
        .is_ours = geteuid() == 0 || items_number(job, "uid", -1) == geteuid(),
    };

    /* A job that waits has no steps yet. */
    if ((victim.is_pending && victim.step >= 0) || (order->asks_first && !user_agrees(order, job)))
        return;
    order->victims = memory_grow(order->victims, order->count, sizeof victim);
    order->victims[order->count++] = victim;
}

static enum audience audience_of(const struct kill_order *order, const struct victim *victim)
{
    return victim->step == BATCH_STEP ? TO_SCRIPT : order->audience;
}

/* A job whose script alone is killed has failed. */
static bool cancels(const struct kill_order *order, const struct victim *victim)
{
    return victim->step < 0 && (!order->signal || order->signal == SIGKILL) &&
           (victim->is_pending || audience_of(order, victim) != TO_SCRIPT);
}

static void announce(const struct kill_order *order, const char *name, int64_t step)
{
    static const char *const kinds[] = {
        [TO_SCRIPT] = "batch job", [TO_STEPS] = "job", [TO_ALL] = "full job"};
    AUTO_FREE char *whole = name_with_step(name, step);
    const char *kind = step < 0 ? kinds[order->audience] : "step";

    if (order->is_verbose && order->signal)
        fprintf(stderr, "scancel: Signal %" PRId64 " to %s %s\n", order->signal, kind, whole);
    else if (order->is_verbose)
        fprintf(stderr, "scancel: Terminating %s %s\n", kind, whole);
}

enum reply {
    NO_REPLY = -1,
    TAKEN,
    REFUSED
};

static enum reply ask(const struct kill_order *order, const struct victim *victim, const char *name)
{
    AUTO_STRINGS struct strings details = {0};
    AUTO_STRINGS struct strings answer = {0};

    items_add_number(&details, "signal", order->signal ? order->signal : SIGKILL);
    items_add_number(&details, "audience", audience_of(order, victim));
    if (victim->step >= 0)
        items_add_number(&details, "step", victim->step);
    if (client_ask(cancels(order, victim) ? "cancel" : "signal", name, &details, &answer) == 0)
        return TAKEN;
    return items_text(&answer, "refusal", NULL) ? REFUSED : NO_REPLY;
}

static int send_one(struct kill_order *order, const struct victim *victim)
{
    AUTO_FREE char *name = target_format(victim->target);

    announce(order, name, victim->step);

    enum reply reply = ask(order, victim, name);

    if (reply == REFUSED && victim->step >= 0) {
        refuse(order, name, victim->step, KILL_NO_SUCH_JOB);
    } else if (reply == REFUSED) {
        complain(name, WHOLE_JOB, error_text());
        order->status = MAX(order->status, 1);
    }
    return reply == NO_REPLY ? -1 : 0;
}

/* Whether two that follow one another are tasks with the same fate and no other between them. */
static bool are_neighbours(const struct victim *one, const struct victim *next)
{
    return one->id + 1 == next->id && one->target.id == next->target.id &&
           one->step == next->step && one->is_pending == next->is_pending;
}

static char *name_of_row(const struct victim *first, const struct victim *last)
{
    if (first == last)
        return target_format(first->target);
    return text_format("%" PRId64 "_[%" PRId64 "-%" PRId64 "]", first->target.id,
                       first->target.task, last->target.task);
}

static int send_row(struct kill_order *order, const struct victim *first, const struct victim *last)
{
    AUTO_FREE char *name = name_of_row(first, last);

    if (!first->is_ours || (first->is_pending && !cancels(order, first))) {
        refuse(order, name, first->step, first->is_ours ? KILL_NOT_NOW : KILL_DENIED);
        return 0;
    }
    /* A daemon of the last release knows no brackets. */
    if (first != last && cancels(order, first) && ask(order, first, name) == TAKEN) {
        announce(order, name, first->step);
        return 0;
    }
    for (ptrdiff_t i = last - first; i >= 0; i--)
        if (send_one(order, first + i) < 0)
            return -1;
    return 0;
}

static int compare(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;

    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->step > b->step) - (a->step < b->step);
}

static void sort_and_drop_repeats(struct kill_order *order)
{
    size_t kept = 1;

    qsort(order->victims, order->count, sizeof *order->victims, compare);
    for (size_t i = 1; i < order->count; i++)
        if (compare(&order->victims[i], &order->victims[kept - 1]))
            order->victims[kept++] = order->victims[i];
    order->count = kept;
}

int kill_order_send(struct kill_order *order)
{
    if (order->count)
        sort_and_drop_repeats(order);
    for (size_t end = order->count; end > 0;) {
        size_t start = end - 1;

        while (start && are_neighbours(&order->victims[start - 1], &order->victims[start]))
            start--;
        if (send_row(order, &order->victims[start], &order->victims[end - 1]) < 0)
            return -1;
        end = start;
    }
    return order->status & 0xff;
}

void kill_order_free(struct kill_order *order)
{
    free_pointer(&order->victims);
    order->count = 0;
}
