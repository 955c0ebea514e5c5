/* Talks to the queue: the machine's if there is one, and otherwise a user's own, which is started
 * when it is needed. A daemon that is restarting is waited for. */
#pragma once

#include "job/spec.h"

/* `job` may be NULL, as may the other two. */
int client_ask(const char *operation, const char *job, const struct strings *details,
               struct strings *answer);
/* Whether a refusal is that of a daemon that is too old for the request. */
bool client_was_not_understood(const struct strings *answer);

/* A spec with our environment, working directory, umask and resource limits. */
int client_begin_spec(struct spec *spec);
/* Returns the id. */
int64_t client_submit(const struct spec *spec);

/* Returns the worst exit code of a job, of an array, or with NULL of all our jobs. With the far
 * end of an attachment, and not -1, the job gets that, and is cancelled if we go. */
int client_wait(const char *job, int attachment);
/* Fails with ENOSYS if the daemon is too old to have steps, with ENOTCONN if none answers, and with
 * EAGAIN if it is too busy. */
int client_start_step(const char *job, const struct strings *request, int attachment);
/* See metrics/disclosure.h. */
int client_ask_for_figures(const struct strings *request, int attachment);

/* Calls `visit` with the items of each job: of one id, or with NULL of all. */
typedef void job_visitor(const struct strings *job, void *context);
int client_each_job(const char *job, bool finished_too, job_visitor *visit, void *context);
/* One job, finished or not, or an array's first task. `job` stays empty if there is none. */
int client_read_job(const char *name, struct strings *job);

/* Whether it runs a script or a command of its own, and is not the allocation of srun or salloc. */
bool job_is_batch(const struct strings *job);
/* Whether two tasks ask for the same, so that a listing may show them as one. */
bool jobs_are_alike(const struct strings *one, const struct strings *other);
/* "12", or "12_3" for a task. */
char *job_label(const struct strings *job);
/* The file that a job's "output" or "error" goes to, or NULL. */
char *job_file(const struct strings *job, const char *key);
/* Milliseconds that it has run, without those in which it was suspended. */
int64_t job_elapsed(const struct strings *job);
