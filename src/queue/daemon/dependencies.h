/* Settles dependencies, within a transaction. When a target moves on, events.c asks for a review of
 * the needs on it. A need that then gets its verdict has the jobs that wait for it judged. */
#pragma once

#include "queue/model/dependency.h"
#include "queue/model/job.h"
#include "queue/model/submission.h"
#include "queue/store/backlog.h"

/* For a new submission, whose jobs have WAIT_DEPENDENCY. Fails if a target must be there and is
 * not.
 */
int dependencies_add(const struct submission *submission, const struct dependencies *list);
/* Gives the new tasks of a piece their own needs, if their array has an aftercorr. */
void dependencies_add_to_tasks(const struct piece *piece);

/* WORK_SETTLE, WORK_REVIEW and WORK_JUDGE. */
void dependencies_settle(struct id_range needs);
void dependencies_review(struct id_range target, int64_t after);
void dependencies_judge(struct id_range jobs);

/* What a job still waits for, as in afterok:12(unfulfilled), or NULL. Of a long list, the start. */
char *dependencies_describe(const struct job *job);
