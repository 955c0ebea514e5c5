/* The jobs and steps that scancel is given: 12, 12_3, 12_*, 12_[3-9], 12.0, 12_3.batch. */
#pragma once

#include "queue/model/array.h"

/* Instead of a step's number. */
enum {
    WHOLE_JOB = -1,
    BATCH_STEP = -2,
};

struct job_operand {
    char *job; /* as it was typed, without the step */
    struct target target;
    struct task_ranges tasks;
    int64_t step;
};

struct job_operands {
    struct job_operand *items;
    size_t count;
};

/* Adds those of one word, which commas or spaces divide. Free the result even after a failure. */
int job_operands_parse(const char *word, struct job_operands *list);
void job_operands_free(struct job_operands *list);
#define AUTO_JOB_OPERANDS __attribute__((cleanup(job_operands_free)))
