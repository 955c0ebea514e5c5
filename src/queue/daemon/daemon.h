/* The queue's daemon: what its parts share. */
#pragma once

#include "config/config.h"
#include "linux/cpus.h"
#include "queue/daemon/trouble.h"
#include "queue/model/job.h"
#include "queue/model/machine.h"

/* A job that has its share of the machine. The database has all of this but the second group. */
struct run {
    int64_t id;
    int64_t uid;
    struct amounts share;
    int64_t end; /* clock_calendar at which it is gone at the latest, or NEVER */
    char *cores;
    char *devices;
    bool must_end;

    int64_t warn_at;
    int64_t push_at;   /* when it is next told to end */
    bool is_new;       /* its start has not been committed yet */
    bool unsupervised; /* its supervisors have gone */
    bool is_over;      /* its end has not been committed yet */
    bool is_requeued;  /* the same, and it is pending again */
};

struct daemon {
    const struct config *config;
    struct machine machine;
    struct topology *topology;
    struct amounts outside; /* see outsiders.h */
    cpu_set_t outside_cores;
    char *jobcell;      /* the program */
    char *folder;       /* DATA/NAME: see wire_queue_name */
    bool watches_disk;  /* its scratch is what is free in the base folder, which may grow */
    bool has_set_aside; /* some job has WAIT_TOO_LARGE */

    struct trouble trouble;
    bool is_measured; /* `machine` says what a real cell could enforce */

    struct run *runs;
    size_t run_count;
    int64_t reserved;         /* the job that the others may not delay, or 0 */
    struct ids turns;         /* uids, with the one who had the latest turn last */
    int64_t next_to_work_for; /* the submission whose backlog has the next turn */
    int64_t next_sweep;       /* clock_now before which no other is started */
    bool runs_are_stale;      /* a request may have told some to end */
    bool has_news;            /* something may be able to start, or has ended */
};

#define EACH_RUN(each, daemon)                                                                     \
    for (struct run * (each) = (daemon)->runs;                                                     \
         (each) && (each) < (daemon)->runs + (daemon)->run_count; (each)++)

/* Zero in `wanted` is as much as the machine has. With `idle_exit`, it returns after that long with
 * no job and no client. */
int daemon_serve(const struct config *config, const char *jobcell, struct amounts wanted,
                 int64_t idle_exit);
