#include "queue/daemon/outsiders.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "job/start.h"
#include "queue/daemon/daemon.h"
#include "record/store.h"

#include <stdlib.h>
#include <sys/param.h>

/* A search that takes longer is followed by a rest, which only the start of a job cuts short. */
#define QUICK_SEARCH (SECOND / 50)
#define REST_FACTOR 20
#define LONGEST_REST (20 * SECOND)

/* By its name alone, since reading every job's record would slow each round. */
static bool is_ours(const struct daemon *daemon, const char *name)
{
    char *end = NULL;
    int64_t id = strtoll(name, &end, 10);

    for (size_t i = 0; (!*end || *end == '@') && i < daemon->run_count; i++)
        if (daemon->runs[i].job.id == id)
            return true;
    return false;
}

void outsiders_find_cells(struct daemon *daemon)
{
    struct outsiders *outsiders = &daemon->outsiders;
    AUTO_STRINGS struct strings names = {0};

    /* With no answer, they have what they had. */
    if (store_list(daemon->config, NULL, &names) < 0)
        return;
    strings_free(&outsiders->cells);
    CPU_ZERO(&outsiders->cores);
    STRINGS_EACH (name, &names) {
        AUTO_CELL struct cell *cell = NULL;

        if (is_ours(daemon, name) || store_open(daemon->config, name, &cell) < 0 ||
            job_was_started_in(cell))
            continue;

        AUTO_STRINGS struct strings gpus =
            strings_split(cell->slots.gpus ? cell->slots.gpus : "", ",");
        cpu_set_t cores = cpus_parse(cell->slots.cores);

        CPU_OR(&outsiders->cores, &outsiders->cores, &cores);
        STRINGS_EACH (gpu, &gpus)
            strings_add(&outsiders->cells, text_format("%s=cell %s", gpu, cell->id));
    }
}

static const struct job *job_on(const struct daemon *daemon, const char *path)
{
    EACH_RUN (run, daemon)
        if (!run->is_over && run->job.gpu_paths && text_has_word(run->job.gpu_paths, ",", path))
            return &run->job;
    return NULL;
}

static bool is_a_preemptible_jobs(const struct daemon *daemon, const char *path)
{
    const struct job *job = job_on(daemon, path);

    return job && job->is_preemptible;
}

static bool is_idle(const struct daemon *daemon, const char *path)
{
    return !job_on(daemon, path) && !items_text(&daemon->outsiders.cells, path, NULL);
}

static void begin_search(struct daemon *daemon, enum purpose purpose)
{
    struct gpu_search *search = &daemon->outsiders.search;

    gpu_search_free(search);
    daemon->outsiders.purpose = purpose;
    STRINGS_EACH (path, &daemon->gpus.paths)
        if (is_idle(daemon, path))
            gpu_search_add(search, path, false);
        else if (is_a_preemptible_jobs(daemon, path) ||
                 (purpose == TO_SHOW && job_on(daemon, path)))
            gpu_search_add(search, path, true);
}

/* What is known of a GPU that the search has left out still stands while a job has that. */
static void take_those_beside_jobs(struct daemon *daemon)
{
    struct outsiders *outsiders = &daemon->outsiders;
    struct strings found = strings_copy(&outsiders->search.on_busy);

    STRINGS_EACH (path, &daemon->gpus.paths)
        if (job_on(daemon, path) && !gpu_search_has(&outsiders->search, path, true))
            items_add(&found, path, items_text(&outsiders->beside_jobs, path, NULL));
    strings_free(&outsiders->beside_jobs);
    outsiders->beside_jobs = found;
}

static void take_findings(struct daemon *daemon)
{
    struct outsiders *outsiders = &daemon->outsiders;
    const struct gpu_search *search = &outsiders->search;
    int64_t rest = search->took > QUICK_SEARCH ? REST_FACTOR * search->took : 0;

    strings_free(&outsiders->processes);
    outsiders->processes = strings_copy(&search->on_idle);
    take_those_beside_jobs(daemon);
    /* One for a listing may have begun before the job was submitted. */
    outsiders->are_all_known = outsiders->purpose == TO_SCHEDULE;
    /* A job may have left its GPU since the search began. */
    STRINGS_EACH (path, &daemon->gpus.paths)
        outsiders->are_all_known &= !is_idle(daemon, path) || gpu_search_has(search, path, false);
    outsiders->next_search[outsiders->purpose] = clock_now() + MIN(rest, LONGEST_REST);
}

static void search_for_a_slice(struct daemon *daemon)
{
    struct outsiders *outsiders = &daemon->outsiders;
    int result = gpu_search_go_on(&outsiders->search, daemon);

    if (result == 0) {
        daemon->has_news = true;
        return;
    }
    if (result < 0 && !outsiders->search_has_failed)
        log_line("no GPU is given out until its users can be looked for: %s", error_text());
    outsiders->search_has_failed = result < 0;
    if (result < 0)
        outsiders->next_search[outsiders->purpose] = clock_now() + SECOND;
    else
        take_findings(daemon);
    outsiders->purpose = NO_SEARCH;
    gpu_search_free(&outsiders->search);
}

void outsiders_attend(struct daemon *daemon)
{
    outsiders_find_cells(daemon);
    daemon->outsiders.are_all_known = false;
    if (daemon->outsiders.purpose != NO_SEARCH)
        search_for_a_slice(daemon);
}

void outsiders_search_if_due(struct daemon *daemon, enum purpose purpose)
{
    const struct outsiders *outsiders = &daemon->outsiders;

    if (outsiders->purpose != NO_SEARCH || clock_now() < outsiders->next_search[purpose])
        return;
    begin_search(daemon, purpose);
    search_for_a_slice(daemon);
}

void outsiders_search_at_once(struct daemon *daemon)
{
    if (daemon->outsiders.search_has_failed || daemon->outsiders.purpose == TO_SCHEDULE)
        return;
    begin_search(daemon, TO_SCHEDULE);
    daemon->has_news = true;
}

void outsiders_free(struct outsiders *outsiders)
{
    strings_free(&outsiders->cells);
    strings_free(&outsiders->processes);
    strings_free(&outsiders->beside_jobs);
    gpu_search_free(&outsiders->search);
}

const char *outsiders_on_gpu(const struct outsiders *outsiders, const char *path)
{
    const char *process = outsiders->search_has_failed
                              ? "perhaps, since the search for its users fails"
                              : items_text(&outsiders->processes, path, NULL);

    return items_text(&outsiders->cells, path, process);
}

static bool is_an_outsiders(const struct daemon *daemon, const char *path)
{
    if (is_a_preemptible_jobs(daemon, path))
        return items_text(&daemon->outsiders.beside_jobs, path, NULL);
    return !job_on(daemon, path) && outsiders_on_gpu(&daemon->outsiders, path);
}

struct strings outsiders_gpus(const struct daemon *daemon)
{
    struct strings numbers = {0};

    for (size_t gpu = 0; gpu < daemon->gpus.paths.count; gpu++) {
        const char *path = daemon->gpus.paths.items[gpu];

        if (is_an_outsiders(daemon, path))
            strings_add(&numbers, text_format("%zu", gpu));
    }
    return numbers;
}

bool outsiders_have_any(const struct outsiders *outsiders)
{
    return CPU_COUNT(&outsiders->cores) || outsiders->cells.count || outsiders->processes.count ||
           outsiders->beside_jobs.count || outsiders->search_has_failed;
}
