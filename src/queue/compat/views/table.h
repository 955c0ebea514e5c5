/* For the files that hold the table of fields.h, one for each subject. A row reads
 *
 *     {get_date, "started", AS(SQUEUE("StartTime", 'S', "START_TIME"), SACCT("Start", 19))},
 *
 * and each table ends in an empty one. */
#pragma once

#include "queue/compat/views/fields.h"

extern const struct field job_fields[], request_fields[], time_fields[], usage_fields[],
    node_fields[];

/* clang-format off */
#define AS(...) (const struct spelling[]){__VA_ARGS__, {0}}

#define SQUEUE(name, letter, head) {VIEW_SQUEUE, name, letter, head}
#define STEPS(name, letter, head) {VIEW_SQUEUE_STEPS, name, letter, head}
#define SINFO(name, letter, head) {VIEW_SINFO, name, letter, head}
#define SACCT(name, columns) {VIEW_SACCT, name, .width = (columns)}
#define SACCT_JOB(name, columns) {VIEW_SACCT, name, .width = (columns), .scope = ONLY_JOBS}
#define SACCT_STEP(name, columns) {VIEW_SACCT, name, .width = (columns), .scope = ONLY_STEPS}
#define SSTAT(name, columns) {VIEW_SSTAT, name, .width = (columns)}
#define SHOW_JOB(name) {VIEW_SHOW_JOB, name}
#define SHOW_STEP(name) {VIEW_SHOW_STEP, name}
#define SHOW_NODE(name) {VIEW_SHOW_NODE, name}
#define SHOW_PARTITION(name) {VIEW_SHOW_PARTITION, name}
#define SHOW_CONFIG(name) {VIEW_SHOW_CONFIG, name}
/* clang-format on */

/* The item of that key, as one kind of value. */
struct value get_text(const struct strings *row, const char *key);
struct value get_number(const struct strings *row, const char *key);
struct value get_date(const struct strings *row, const char *key);
/* One that is not there counts as 0. */
struct value get_megabytes(const struct strings *row, const char *key);
/* For what cannot differ on one machine. NULL is for what does not exist here at all. */
struct value get_fixed(const struct strings *row, const char *text);
