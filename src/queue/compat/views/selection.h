/* Which jobs, and which of their steps, a command's options choose. */
#pragma once

#include "queue/client/client.h"

enum {
    LIST_FILTERS = 9
};

struct selection {
    /* The caller sets these two. */
    bool finished_too;
    bool names_ignore_case;

    struct strings jobs;  /* 12 or 12_3; none stands for all */
    struct strings steps; /* as they were typed: 12.0, 12_3.batch, or 12 for all of its steps */
    struct strings states;
    struct strings uids;
    struct strings former_users; /* names of no account, though old jobs may bear them */
    struct strings groups;
    struct strings lists[LIST_FILTERS];
    const char *nodes;
    bool only_mine;
    bool none_of_mine;
};

/* Reads the options jobs, user, me, notme, group, states, nodelist, and those of the table in
 * selection.c, such as name and partition. One that is not given
 * lets every job pass. The selection points into `flags`. */
int selection_read(const struct strings *flags, struct selection *selection);
/* Just one job or step, or with NULL all. */
int selection_name(const char *name, struct selection *selection);
void selection_free(struct selection *selection);
#define AUTO_SELECTION __attribute__((cleanup(selection_free)))

/* Whether a task is named by its index. */
bool selection_names_task(const struct selection *selection);

/* Each job comes once, however often it is named. */
int selection_each_job(const struct selection *selection, job_visitor *visit, void *context);
/* For the step of a job that has passed. */
bool selection_has_step(const struct selection *selection, const struct strings *step);

/* The two in one, for a command that has no use for steps. */
int select_jobs(const struct strings *flags, bool finished_too, job_visitor *visit, void *context);
