/* One job, or one task of an array. Times are clock_calendar, and 0 for what has not happened. */
#pragma once

#include "queue/model/amounts.h"
#include "queue/model/ids.h"
#include "queue/model/state.h"

/* Why a pending job may not start. The numbers are stored. */
enum wait_reason {
    WAIT_HELD = 1,
    WAIT_DEPENDENCY = 2,
    WAIT_THROTTLE = 4,
    WAIT_DOOMED = 8, /* a dependency can never be met */
    WAIT_CLIENT = 16,
    WAIT_TOO_LARGE = 32, /* for what the machine has at present */
    WAIT_RETRY = 64,     /* its start has failed for a reason that may pass */
    WAIT_BEGIN = 128,
    WAIT_ADMISSION = 256,     /* the tasks before it are still being stored */
    WAIT_ADMINISTRATOR = 512, /* a hold that its user cannot lift */
};

/* A task that has one of these needs no place in its array's throttle. */
#define WAITS_OF_ITS_OWN                                                                           \
    (WAIT_HELD | WAIT_ADMINISTRATOR | WAIT_DEPENDENCY | WAIT_DOOMED | WAIT_BEGIN | WAIT_ADMISSION)

enum {
    UNKNOWN_FIGURE = -1,
    NO_USER = -1
};

struct outcome {
    int64_t exit_code;
    int64_t signal;
    int64_t peak_memory; /* of its cgroup, with the page cache */
    int64_t cpu_us;
    int64_t resident; /* the peak of its largest process, in bytes */
};
#define NO_OUTCOME                                                                                 \
    ((struct outcome){UNKNOWN_FIGURE, UNKNOWN_FIGURE, UNKNOWN_FIGURE, UNKNOWN_FIGURE,              \
                      UNKNOWN_FIGURE})

struct job {
    int64_t id;
    int64_t submission;
    int64_t task; /* or NO_TASK */
    int64_t uid;
    struct amounts share;
    int64_t span;       /* the longest that it can keep its share, or 0 for no limit */
    int64_t time_limit; /* or 0 */
    bool is_resized;    /* its share is no longer what its spec asks for */
    char *gpu_type;     /* or NULL for any */
    bool keeps_others_out;
    unsigned mail; /* mail_type.h */

    /* Its place in its user's line: by `front`, then by `nice`, then by id. */
    int64_t front; /* 0, or the further below that, the later it was moved there */
    int64_t nice;
    bool is_preemptible;

    enum state state;
    unsigned wait_reasons;
    int64_t restarts;

    /* Of its latest run. */
    char *boot;
    char *cores; /* lists with commas, or NULL */
    char *devices;
    char *gpu_paths; /* the same GPUs, if they are real: their numbers change with the pool */
    bool warned;     /* of its time limit */
    unsigned mailed;
    int64_t charged; /* its use is in the books until then */
    int64_t preempted;
    /* It has passed that reserved job, since it would be gone by that time; or zeros. */
    int64_t passed;
    int64_t passed_until;
    int64_t suspended;     /* since */
    int64_t suspended_for; /* before that */
    int64_t started;
    int64_t ended;
    struct outcome outcome;
    int64_t cancelled_by; /* a uid, or NO_USER */
    char *note; /* how it ended, why it could not start, or why its cell is not gone yet */
};

void job_free(struct job *job);
#define AUTO_JOB __attribute__((cleanup(job_free)))

/* The only way that a job changes state. Returns whether it has. */
bool job_advance(struct job *job, enum event event, int64_t now);

/* For one that runs. Each does nothing if it is so already. */
void job_suspend(struct job *job, int64_t now);
void job_resume(struct job *job, int64_t now);
/* Of its share. As in Slurm, a suspended job gives up its CPUs. */
struct amounts job_holding(const struct job *job);
/* How long its latest run has been suspended, in all. */
int64_t job_time_suspended(const struct job *job, int64_t now);

bool job_is_ready(const struct job *job);
/* Whether it counts against its array's throttle, or else waits for that. */
bool job_wants_place(const struct job *job);
/* For whoever has waited for a job that has ended. One that never ran counts as 1. */
int64_t job_exit_status(const struct job *job);

/* Slurm's words for its state, and for the reason; that may be NULL. `otherwise` is the reason of a
 * job that is ready. */
const char *job_shown_state(const struct job *job);
const char *job_shown_reason(const struct job *job, const char *otherwise);
/* The same in plain words, for a pending job that is not ready. */
const char *job_wait_in_words(const struct job *job);
