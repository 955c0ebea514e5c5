/* The GPUs that the queue hands out. It numbers them from 0. Any beyond the real ones are only
 * counted. */
#pragma once

#include "base/text.h"
#include "queue/model/amounts.h"

struct daemon;
struct job;

struct gpu_pool {
    struct strings paths;
    struct strings types; /* one for each, or "" */
    bool any_is_present;  /* on the machine, whether in the pool or not */
    bool is_current;      /* nothing else that it depends on has changed since the last look */
};

/* Looks for them again, and sets the machine's capacity. Returns whether anything has changed. */
bool gpus_review(struct daemon *daemon);
void gpus_free(struct daemon *daemon);

/* The numbers that a running job's GPUs have now. */
struct strings gpus_of_job(const struct daemon *daemon, const struct job *job);
/* Sets how many of some GPUs have each type. */
void gpus_count_types(const struct daemon *daemon, const struct strings *numbers,
                      struct amounts *amounts);
/* Gives a job that starts those of a share, out of the ones that are not taken. */
void gpus_choose(const struct daemon *daemon, const struct strings *taken, struct amounts share,
                 struct job *job);
/* A job's, with commas, as their maker's software numbers them where they are not fenced. */
char *gpus_as_driver_numbers(const struct daemon *daemon, const struct job *job);
/* Those of a job's that are of a type: by those numbers, or else by their paths. NULL if any will
 * do.
 */
char *gpus_of_type(const struct daemon *daemon, const struct job *job, const char *type,
                   bool as_driver_numbers);
