#include "queue/model/submission.h"

#include "base/memory.h"

struct id_range submission_jobs(const struct submission *submission)
{
    return (struct id_range){submission->id, submission->id, submission->id + submission->size - 1};
}

void submission_free(struct submission *submission)
{
    free_pointer(&submission->user);
    free_pointer(&submission->name);
    free_pointer(&submission->partition);
    free_pointer(&submission->account);
    free_pointer(&submission->comment);
    free_pointer(&submission->work_dir);
    free_pointer(&submission->output);
    free_pointer(&submission->error);
    free_pointer(&submission->dependency);
    strings_free(&submission->labels);
}
