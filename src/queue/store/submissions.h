/* The submissions in the database, each with the spec that its jobs start from. */
#pragma once

#include "job/spec.h"
#include "queue/model/submission.h"

void submissions_insert(const struct submission *submission, const struct spec *spec);
/* Returns whether there is one. */
bool submissions_read(int64_t id, struct submission *submission);
int submissions_read_spec(int64_t id, struct spec *spec);
/* The one whose spec had this token, or 0. */
int64_t submissions_find(const char *token);

/* Drops those whose jobs all ended before a time, with the jobs, unless another depends on them. */
void submissions_forget(int64_t before);
