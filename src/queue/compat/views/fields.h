/* A job as Slurm's commands select it and print it. */
#pragma once

#include "queue/client/client.h"

/* Visits the jobs that pass the options jobs, user, me, name, partition and states. */
int fields_each_job(const struct strings *flags, bool finished_too, job_visitor *visit,
                    void *context);

struct field {
    char letter;      /* for squeue, or 0 */
    const char *head; /* squeue's */
    const char *name; /* for sacct, or NULL */
    int width;        /* sacct's; negative to the left */
    char *(*value)(const struct strings *job, const char *item);
    const char *item;
};

/* NULL, and an error, if there is none. */
const struct field *field_by_letter(char letter);
const struct field *field_by_name(const char *name);
char *field_value(const struct field *field, const struct strings *job);

/* Prints one line of a format such as "%.8i %j". `value` gives each letter's text, or NULL and an
 * error. */
int format_print(const char *format, char *(*value)(char letter, const void *context),
                 const void *context);
