/* The GPUs and cores that are in use outside the queue: by other cells, and by any process that has
 * a GPU open. */
#pragma once

#include "base/text.h"
#include "linux/cpus.h"

#include <stdint.h>

struct daemon;

struct outsiders {
    cpu_set_t cores;
    /* Items from a GPU's path to who has it, in words. */
    struct strings cells;
    struct strings processes;
    int64_t next_search; /* clock_now */
};

void outsiders_find_cells(struct daemon *daemon);
/* Only on GPUs that no job has. Where this is slow, it is done less often. */
void outsiders_find_processes(struct daemon *daemon);
void outsiders_free(struct outsiders *outsiders);

/* Who has a GPU, or NULL. */
const char *outsiders_on_gpu(const struct outsiders *outsiders, const char *path);
/* The numbers of the GPUs that they have, and no job. */
struct strings outsiders_gpus(const struct daemon *daemon);
/* Nothing says when they let go. */
bool outsiders_have_any(const struct outsiders *outsiders);
