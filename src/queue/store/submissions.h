/* The submissions in the database, each with the spec that its jobs start from. */
#pragma once

#include "job/spec.h"
#include "queue/model/submission.h"

void submissions_insert(const struct submission *submission, const struct spec *spec);
/* Saves what its user can change: the name, comment, throttle, begin and dependency. */
void submissions_update(const struct submission *submission);
/* Returns whether there is one. */
bool submissions_read(int64_t id, struct submission *submission);
int submissions_read_spec(int64_t id, struct spec *spec);
/* The one whose spec had this token, or 0. */
int64_t submissions_find(const char *token);
/* Quicker than reading it whole. */
bool submissions_cancel_if_doomed(int64_t id);

/* Drops these jobs, and with its first job the submission. */
void submissions_forget(struct id_range jobs);
