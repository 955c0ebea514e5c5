/* The GPUs and cores that are in use outside the queue: by other cells, and by any process that has
 * a GPU open. */
#pragma once

#include "base/text.h"
#include "linux/cpus.h"
#include "linux/process.h"

#include <stdint.h>

struct daemon;

/* Through the open files of every process. On a busy machine it takes several rounds. */
struct search {
    bool is_under_way;
    struct strings gpus; /* the paths of those that were idle when it began */
    struct pids pids;
    size_t done; /* of those */
    struct strings found;
    int64_t took;
};

struct outsiders {
    cpu_set_t cores;
    /* Items from a GPU's path to who has it, in words. */
    struct strings cells;
    struct strings processes;
    /* A search of all the idle GPUs has ended in this round. Only then may one be given out. */
    bool are_all_known;
    struct search search;
    int64_t next_search; /* clock_now */
};

/* Once in each round, before the scheduler: finds the cells, and goes on with a search. */
void outsiders_attend(struct daemon *daemon);
void outsiders_find_cells(struct daemon *daemon);
/* Only on GPUs that no job has. Where this is slow, it is done less often. */
void outsiders_find_processes(struct daemon *daemon);
/* For the next round to go on with, although none is due. */
void outsiders_begin_search(struct daemon *daemon);
void outsiders_free(struct outsiders *outsiders);

/* Who has a GPU, or NULL. */
const char *outsiders_on_gpu(const struct outsiders *outsiders, const char *path);
/* The numbers of the GPUs that they have, and no job. */
struct strings outsiders_gpus(const struct daemon *daemon);
/* Nothing says when they let go. */
bool outsiders_have_any(const struct outsiders *outsiders);
