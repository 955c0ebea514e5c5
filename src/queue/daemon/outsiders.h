/* The GPUs and cores that are in use outside the queue: by other cells, and by any process that has
 * a GPU open. */
#pragma once

#include "base/text.h"
#include "linux/cpus.h"
#include "queue/daemon/gpu_search.h"

#include <stdint.h>

struct daemon;

enum purpose {
    NO_SEARCH,
    TO_SCHEDULE,
    TO_SHOW, /* it looks at the GPUs of all jobs too, and not only of preemptible ones */
    PURPOSES
};

struct outsiders {
    cpu_set_t cores;
    /* Items from a GPU's path to who has it, in words. */
    struct strings cells;
    struct strings processes;
    struct strings beside_jobs;
    /* A search of all the idle GPUs has ended in this round. Only then may one be given out. */
    bool are_all_known;
    struct gpu_search search;
    enum purpose purpose; /* of that */
    bool search_has_failed;
    int64_t next_search[PURPOSES]; /* clock_now */
};

/* Once in each round, before the scheduler: finds the cells, and goes on with a search. */
void outsiders_attend(struct daemon *daemon);
void outsiders_find_cells(struct daemon *daemon);
/* For processes. One that is not over after its first slice goes on in the next rounds. */
void outsiders_search_if_due(struct daemon *daemon, enum purpose purpose);
/* For a job that waits only for that. It begins in the next round, unless searches fail. */
void outsiders_search_at_once(struct daemon *daemon);
void outsiders_free(struct outsiders *outsiders);

/* Who has a GPU, or NULL. */
const char *outsiders_on_gpu(const struct outsiders *outsiders, const char *path);
/* The numbers of the GPUs that they have: alone, or beside a preemptible job, whose going would
 * free nothing. */
struct strings outsiders_gpus(const struct daemon *daemon);
/* Nothing says when they let go, or when a search will work again. */
bool outsiders_have_any(const struct outsiders *outsiders);
