/* A job of a listing, as `queue` and `status` show it. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* As members of an open object. */
void job_rows_json(struct json *json, const struct strings *job);
/* How long it has run, to the second, or "-". */
char *job_rows_time(const struct strings *job);
/* Why it waits or how it has ended, or "". */
char *job_rows_why(const struct strings *job);
