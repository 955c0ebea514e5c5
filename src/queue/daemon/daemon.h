/* The queue's daemon: what its parts share. */
#pragma once

#include "config/config.h"
#include "linux/cpus.h"
#include "queue/daemon/figures.h"
#include "queue/daemon/gpus.h"
#include "queue/daemon/outlook.h"
#include "queue/daemon/outsiders.h"
#include "queue/daemon/postman.h"
#include "queue/daemon/settings.h"
#include "queue/daemon/trouble.h"
#include "queue/model/job.h"
#include "queue/model/machine.h"
#include "queue/model/turns.h"

/* A job that has its share of the machine. */
struct run {
    struct job job; /* as the database had it when the run was last refreshed */

    int64_t began;        /* clock_now */
    int64_t warning_lead; /* before its time limit, or NO_WARNING */
    int64_t push_at;      /* when it is next told to end */
    bool is_in_step;      /* its cell has the job's time limit, and is suspended if the job is */
    bool is_new;          /* its start has not been committed yet */
    bool unsupervised;    /* its supervisors have gone */
    bool is_over;         /* its end has not been committed yet */
    bool is_requeued;     /* the same, and it is pending again */
};
#define NO_WARNING (-1)

struct daemon {
    const struct config *config;
    struct machine machine;
    struct amounts wanted; /* on its command line; 0 is as much as there is */
    struct topology *topology;
    struct gpu_pool gpus;
    struct outsiders outsiders;
    struct settings settings;
    char *jobcell;          /* the program */
    char *folder;           /* DATA/NAME: see wire_queue_name */
    bool watches_disk;      /* its scratch is what is free in the base folder, which may grow */
    bool gpus_have_changed; /* since the last round */
    bool has_set_aside;     /* some job has WAIT_TOO_LARGE */

    struct trouble trouble;
    bool is_measured; /* `machine` says what a real cell could enforce */

    struct run *runs;
    size_t run_count;
    struct turns turns;
    int64_t last_front; /* so that of two jobs that are moved there at once, the later is first */
    struct outlook outlook;
    struct postman postman;
    struct figures figures;
    int64_t next_to_work_for; /* the submission whose backlog has the next turn */
    int64_t next_sweep;       /* clock_now before which no other is started */
    bool runs_are_stale;      /* a request may have changed their jobs */
    bool has_news;            /* something may be able to start, or has ended */
};

#define EACH_RUN(each, daemon)                                                                     \
    for (struct run * (each) = (daemon)->runs;                                                     \
         (each) && (each) < (daemon)->runs + (daemon)->run_count; (each)++)

/* All but its program and its folder. */
void daemon_free(struct daemon *daemon);
/* Zero in `wanted` is as much as the machine has. With `idle_exit`, it returns after that long with
 * no job and no client. */
int daemon_serve(const struct config *config, const char *jobcell, struct amounts wanted,
                 int64_t idle_exit);
