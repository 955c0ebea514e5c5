/* The jobs in the database. See database.h for transactions. */
#pragma once

#include "queue/model/array.h"
#include "queue/model/dependency.h"
#include "queue/model/job.h"

/* The id that the next job gets. None is ever used twice. */
int64_t jobs_next_id(void);
void jobs_insert(const struct job *job);
void jobs_delete(int64_t id);
/* Returns whether there is such a job. */
bool jobs_read(int64_t id, struct job *job);
/* Saves its state, and all of its latest run. */
void jobs_update(const struct job *job);
/* Saves what its user can change. */
void jobs_update_request(const struct job *job);

/* Returns whether the target stands for any job. */
bool jobs_resolve(struct target target, struct id_range *range);
/* The same for an array's tasks from one index to another. The step is not heeded. */
bool jobs_resolve_tasks(int64_t submission, struct task_range tasks, struct id_range *range);

/* These take no longer for a long range. */
bool jobs_any_pending(struct id_range range);
bool jobs_any_unfinished(struct id_range range);
/* The worst job_exit_status, of jobs that have all ended. */
int64_t jobs_status(struct id_range range);
/* The same for one user's jobs between two ids. */
int64_t jobs_worst_status(int64_t uid, int64_t first, int64_t last);
enum headway jobs_headway(struct id_range range);
bool jobs_any_unfinished_of(int64_t uid);
/* The id, or 0. */
int64_t jobs_last_unfinished(struct id_range range);

/* Those that have all of these reasons to wait. It looks at each unfinished job of the range. */
int64_t jobs_count_unfinished(struct id_range range, unsigned reasons);
/* It may stop counting at `most`. */
int64_t jobs_count_unfinished_of(int64_t uid, int64_t most);
/* Those of an array that have a place in its throttle, or would have. */
int64_t jobs_count_placed(int64_t submission);

enum {
    ANY_UID = -1
};

struct job_filter {
    int64_t first;
    int64_t last;
    int64_t uid;
    bool only_unfinished;
};

/* Goes through jobs in the order of their ids, until the visitor returns false. It must change no
 * job, and begin no other visit. */
typedef bool stored_job_visitor(const struct job *job, void *context);
void jobs_visit(struct job_filter filter, stored_job_visitor *visit, void *context);

struct place_in_line {
    int64_t uid;
    bool is_preemptible;
    int64_t front; /* INT64_MIN comes before all */
    int64_t nice;
    int64_t id;
};
/* The same for the jobs of one line that are ready to start, in its order. */
void jobs_visit_ready(struct place_in_line after, stored_job_visitor *visit, void *context);

struct ids jobs_list_active(void);
/* The uids that have a job that is ready. */
struct ids jobs_list_ready_users(void);
/* The attached jobs that are still pending, of those submitted before a time. */
struct ids jobs_list_attached(int64_t submitted_before);

/* The first `most` from an id on that have WAIT_TOO_LARGE or WAIT_RETRY. */
struct ids jobs_list_set_aside(int64_t first, int64_t most);

/* A submission's first job that waits for its throttle, or 0. */
int64_t jobs_first_throttled(int64_t submission);
