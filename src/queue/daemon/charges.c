#include "queue/daemon/charges.h"

#include "base/items.h"
#include "queue/policy/fair_share.h"
#include "queue/store/jobs.h"
#include "queue/store/usage.h"

#include <inttypes.h>
#include <sys/param.h>

/* A longer time is that of a clock that has been set. */
#define LONGEST_CHARGE (366 * DAY)
#define ENTRIES_PER_PAGE 2000

static void write_books(const struct job *job, int64_t from, int64_t until)
{
    const struct amounts holding = job_holding(job);
    struct usage_entry entry = {from - from % USAGE_GRAIN, job->uid, .runs = !job->charged};

    do {
        int64_t length = MIN(until, entry.time + USAGE_GRAIN) - MAX(from, entry.time);

        for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
            entry.of[kind] = (double)holding.of[kind] * (double)length;
        usage_add(&entry);
        entry.runs = 0;
        entry.time += USAGE_GRAIN;
    } while (entry.time < until);
}

void charges_settle(const struct daemon *daemon, struct job *job, int64_t until)
{
    int64_t from = MAX(MAX(job->charged, job->started), until - LONGEST_CHARGE);

    until = MAX(until, from);
    write_books(job, from, until);
    job->charged = until;
    /* It has had only what nobody else wanted. */
    if (job->is_preemptible)
        return;

    struct past_use use = usage_read_past(job->uid);

    fair_share_add(&use, job_holding(job), from, until, daemon->config->half_life);
    usage_write_past(job->uid, &use);
}

void charges_settle_all(struct daemon *daemon)
{
    EACH_RUN (run, daemon) {
        AUTO_JOB struct job job = {0};

        /* One without supervisors may have ended long ago. */
        if (run->is_over || run->unsupervised || !jobs_read(run->job.id, &job))
            continue;
        charges_settle(daemon, &job, clock_calendar());
        jobs_update(&job);
    }
}

struct page {
    struct strings *items;
    int64_t last_time;
};

/* A page ends only between two times. */
static bool add_to_page(const struct usage_entry *entry, void *context)
{
    struct page *page = context;

    if (page->items->count >= ENTRIES_PER_PAGE && entry->time != page->last_time) {
        items_add_number(page->items, "next", entry->time);
        return false;
    }
    page->last_time = entry->time;
    strings_add(page->items, text_format("entry=%" PRId64 " %" PRId64 " %" PRId64 " %.0f %.0f %.0f",
                                         entry->time, entry->uid, entry->runs, entry->of[CPUS],
                                         entry->of[MEMORY], entry->of[GPUS]));
    return true;
}

void charges_list(const struct strings *request, struct strings *answer)
{
    int64_t since = MAX(items_number(request, "since", 0), 0);

    usage_visit(since - since % USAGE_GRAIN, items_number(request, "until", INT64_MAX), add_to_page,
                &(struct page){answer});
}
