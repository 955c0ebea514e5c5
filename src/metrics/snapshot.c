#include "metrics/snapshot.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cell/life.h"
#include "cell/results/hold.h"
#include "linux/event.h"
#include "metrics/probes.h"
#include "metrics/worker.h"
#include "record/format.h"
#include "record/store.h"
#include "resource/cgroup/adopted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_REST (10 * MINUTE)

/* One probe's turn through all the cells. It has copies of them, since they go on changing. */
struct round {
    void (*probe)(const struct cell *cell, struct usage *usage);
    void (*rest)(void);
    size_t count;
    struct answer {
        char *entry;
        char *generation;
        char *record;
        struct usage usage;
    } answers[];
};

static struct prober {
    void (*probe)(const struct cell *cell, struct usage *usage);
    void (*rest)(void); /* optional: once no cell is left for it */
    struct worker worker;
    int64_t next;
    bool had_cells;
} probers[] = {{probe_processes}, {probe_scratch}, {probe_gpus, probe_gpus_rest}};

static void subject_free(struct subject *subject)
{
    free_pointer(&subject->entry);
    cell_free(&subject->cell);
    meter_close(&subject->meter);
    close_fd(&subject->samples_fd);
}

static int compare_entries(const void *entry, const void *subject)
{
    return strverscmp(entry, ((const struct subject *)subject)->entry);
}

static struct subject *find(const struct snapshot *snapshot, const char *entry)
{
    return snapshot->count ? bsearch(entry, snapshot->subjects, snapshot->count,
                                     sizeof *snapshot->subjects, compare_entries)
                           : NULL;
}

/* Carries on with what is known of the entry. Returns false if it is gone or unreadable. */
static bool follow(const struct snapshot *snapshot, const char *entry, struct subject *subject)
{
    struct subject *known = find(snapshot, entry);
    int state = known ? cell_observe(known->cell) : -1;

    /* A closed cell gives up its id, and the next to have that is another cell. */
    if (state >= 0 && (!cell_is_closed(known->cell) || strchr(entry, '@'))) {
        *subject = *known;
        *known = (struct subject){.entry = known->entry, .samples_fd = -1};
    } else {
        *subject = (struct subject){.usage = usage_unknown(),
                                    .rates = usage_unknown(),
                                    .unstored = usage_unknown(),
                                    .samples_fd = -1};
        if (store_open(snapshot->config, entry, &subject->cell) < 0 ||
            (snapshot->is_for_one_user && subject->cell->user.uid != snapshot->uid) ||
            (state = cell_observe(subject->cell)) < 0) {
            subject_free(subject);
            return false;
        }
        text_replace(&subject->cell->user.name, user_name(&subject->cell->user));
        /* Until its scratch is measured again, all of that awaits deletion. */
        known = find(snapshot, subject->cell->id);
        if (known && known->cell && cell_is_called(known->cell, subject->cell->name))
            subject->usage = known->usage;
    }
    subject->entry = text_copy(entry);
    subject->state = (enum cell_state)state;
    return true;
}

static void free_subjects(struct snapshot *snapshot)
{
    EACH_SUBJECT (subject, snapshot)
        subject_free(subject);
    free_pointer(&snapshot->subjects);
    snapshot->count = 0;
}

static int follow_all(struct snapshot *snapshot)
{
    AUTO_STRINGS struct strings entries = {0};
    size_t count = 0;

    if (store_list(snapshot->config, snapshot->only, &entries) < 0)
        return -1;

    struct subject *subjects = memory_zeroed((entries.count + 1) * sizeof *subjects);

    STRINGS_EACH (entry, &entries)
        count += follow(snapshot, entry, &subjects[count]);
    free_subjects(snapshot);
    snapshot->subjects = subjects;
    snapshot->count = count;
    return 0;
}

static void read_meter(struct subject *subject)
{
    struct cell *cell = subject->cell;

    if (!subject->is_metered && subject->state == CELL_LIVE) {
        adoption_assume(&cell->adoption);
        subject->meter = meter_open(cell, NULL);
        subject->is_metered = !cell->policies.adopts_cgroups || cell->adoption.items.count;
    }
    subject->fresh = meter_read(&subject->meter);
    if (subject->fresh.of[FIGURE_CPU] >= cell->account.preparation)
        subject->fresh.of[FIGURE_CPU] -= cell->account.preparation;
}

static void work_through(void *context)
{
    struct round *round = context;

    if (!round->count)
        round->rest();
    for (struct answer *answer = round->answers; answer < round->answers + round->count; answer++) {
        AUTO_CELL struct cell *cell = cell_new();

        if (format_parse(answer->record, strlen(answer->record), cell) >= 0)
            round->probe(cell, &answer->usage);
    }
}

static void start_round(const struct snapshot *snapshot, struct prober *prober)
{
    AUTO_FREE struct round *round =
        memory_zeroed(sizeof *round + snapshot->count * sizeof *round->answers);

    round->probe = prober->probe;
    round->rest = prober->rest;
    EACH_SUBJECT (subject, snapshot)
        if (subject->state != CELL_STARTING &&
            (prober->probe != probe_gpus || subject->cell->slots.gpus))
            round->answers[round->count++] =
                (struct answer){text_copy(subject->entry), text_copy(subject->cell->generation),
                                format_cell(subject->cell), usage_unknown()};

    bool had_cells = TAKE_AND_LEAVE(prober->had_cells, round->count > 0);

    if (round->count || (had_cells && prober->rest))
        worker_start(&prober->worker, work_through, TAKE(round));
}

static void collect_round(const struct snapshot *snapshot, struct prober *prober, int64_t deadline)
{
    AUTO_FREE struct round *round = worker_collect(&prober->worker, deadline);

    if (!round)
        return;
    prober->next = clock_now() + MIN(prober->worker.cpu_us * snapshot->thrift / 1000, LONGEST_REST);
    for (struct answer *answer = round->answers; answer < round->answers + round->count; answer++) {
        struct subject *subject = find(snapshot, answer->entry);

        if (subject && text_equal(subject->cell->generation, answer->generation))
            usage_fill(&subject->fresh, &answer->usage);
        free(answer->entry);
        free(answer->generation);
        free(answer->record);
    }
}

static void take_in(struct subject *subject, int64_t now)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        int64_t *fresh = &subject->fresh.of[figure];
        int64_t known = subject->usage.of[figure];

        if (*fresh < 0)
            continue;
        if (figures[figure].adds_up && known >= 0) {
            /* A sum over processes falls when an orphan ends. */
            *fresh = MAX(*fresh, known);
            subject->rates.of[figure] =
                (*fresh - known) * SECOND / MAX(now - subject->read_at[figure], 1);
        }
        subject->usage.of[figure] = *fresh;
        subject->read_at[figure] = now;
    }
}

int snapshot_look(struct snapshot *snapshot, int64_t deadline)
{
    if (follow_all(snapshot) < 0)
        return -1;

    int64_t now = clock_now();

    EACH_SUBJECT (subject, snapshot)
        read_meter(subject);
    for (struct prober *prober = probers; prober < probers + LENGTH(probers); prober++)
        if (!prober->worker.context && clock_now() >= prober->next)
            start_round(snapshot, prober);
    for (struct prober *prober = probers; prober < probers + LENGTH(probers); prober++)
        collect_round(snapshot, prober, deadline);
    EACH_SUBJECT (subject, snapshot)
        take_in(subject, now);
    return 0;
}

int snapshot_look_twice(struct snapshot *snapshot, int64_t interval)
{
    int64_t second = clock_now() + interval;

    if (snapshot_look(snapshot, second + 2 * SECOND) < 0)
        return -1;
    while (snapshot->count && clock_now() < second)
        event_wait(-1, 0, second);
    return snapshot_look(snapshot, clock_now() + interval + 2 * SECOND);
}

void snapshot_free(struct snapshot *snapshot)
{
    for (struct prober *prober = probers; prober < probers + LENGTH(probers); prober++)
        collect_round(snapshot, prober, 0);
    free_subjects(snapshot);
}

struct tally snapshot_tally(const struct snapshot *snapshot)
{
    struct tally tally = {0};

    EACH_SUBJECT (subject, snapshot) {
        const struct cell *cell = subject->cell;
        int64_t bytes = subject->state > CELL_LIVE ? MAX(subject->usage.of[FIGURE_SCRATCH], 0) : 0;

        tally.cells[subject->state]++;
        tally.gpus += cell->slots.gpus ? cell->limits.gpus : 0;
        tally.hung += subject->state == CELL_LIVE && cell->life.is_hung;
        tally.expendable += cell->hold.since && hold_is_expendable(cell) ? bytes : 0;
        tally.held += cell->hold.since ? bytes : 0;
        tally.undeleted += cell->hold.since ? 0 : bytes;
    }
    return tally;
}
