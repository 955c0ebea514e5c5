/* A search of every process's open files for the GPUs. It goes in slices, since on a busy machine
 * it takes seconds. */
#pragma once

#include "base/text.h"
#include "linux/process.h"

struct daemon;

struct gpu_search {
    struct sought {
        char *path;
        dev_t device;
        bool is_busy; /* a job has it, whose own processes do not count */
    } * gpus;
    size_t count;
    /* Items from a path to who has it open, in words. */
    struct strings on_idle;
    struct strings on_busy;
    int64_t took;

    struct pids searched; /* sorted, with those of this pass */
    struct pids pass;
    size_t next;          /* in the pass */
    struct strings links; /* of the process before that */
    size_t next_link;
    int passes;
    struct pids of_jobs; /* sorted; listed when first needed in a pass */
};

/* Before it begins. */
void gpu_search_add(struct gpu_search *search, const char *path, bool is_busy);
bool gpu_search_has(const struct gpu_search *search, const char *path, bool is_busy);
/* Returns 1 when it has ended, and 0 if there is more to do. */
int gpu_search_go_on(struct gpu_search *search, const struct daemon *daemon);
void gpu_search_free(struct gpu_search *search);
