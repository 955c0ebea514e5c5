/* A need is a submission's dependency that is not settled yet. Each has an id of its own. */
#pragma once

#include "queue/model/dependency.h"
#include "queue/model/job.h"

struct need {
    int64_t submission;
    struct dependency dependency;
};

/* Returns its id. */
int64_t needs_insert(const struct need *need);
/* Returns whether it is still there. */
bool needs_read(int64_t id, struct need *need);
void needs_drop(int64_t id);

/* Those whose target includes the job. */
struct ids needs_list_on(const struct job *job);

bool needs_any_of(int64_t submission);
void needs_drop_all_of(int64_t submission);
