#include "job/pattern.h"

#include "base/items.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *value_of(char letter, const struct pattern_values *values)
{
    switch (letter) {
    case 'j':
    case 'J':
        return values->job;
    case 'A':
        return values->array_job;
    case 'a':
        return values->array_task;
    case 't':
        return values->task;
    case 's':
        return values->step;
    case 'n':
        return values->node_index;
    case 'N':
        return values->node;
    case 'u':
        return values->user;
    case 'x':
        return values->name;
    case '%':
        return "%";
    default:
        return NULL;
    }
}

char *pattern_fill(const char *pattern, const struct pattern_values *values)
{
    char *text = NULL;
    size_t length = 0;

    if (!pattern)
        return NULL;

    FILE *out = memory_checked(open_memstream(&text, &length));

    for (const char *at = pattern; *at; at++) {
        const char *letter = at + 1 + (*at == '%' ? strspn(at + 1, "0123456789") : 0);
        const char *value = *at == '%' ? value_of(*letter, values) : NULL;

        if (!value) {
            fputc(*at, out);
            continue;
        }
        /* A width pads a number with zeros, to ten digits at most. */
        for (size_t width = MIN(strtoul(at + 1, NULL, 10), 10);
             isdigit((unsigned char)*value) && strchr("jJAatsn", *letter) && width > strlen(value);
             width--)
            fputc('0', out);
        fputs(value, out);
        at = letter;
    }
    fclose(out);
    return text;
}

char *pattern_expand(const char *pattern, const struct strings *variables)
{
    const char *job = items_text(variables, "SLURM_JOB_ID", "");
    const struct pattern_values values = {
        .job = job,
        .array_job = items_text(variables, "SLURM_ARRAY_JOB_ID", job),
        .array_task = items_text(variables, "SLURM_ARRAY_TASK_ID", "4294967294"),
        .task = items_text(variables, "SLURM_PROCID", "0"),
        .step = items_text(variables, "SLURM_STEP_ID", "batch"),
        .node_index = "0",
        .node = items_text(variables, "SLURMD_NODENAME", ""),
        .user = items_text(variables, "SLURM_JOB_USER", ""),
        .name = items_text(variables, "SLURM_JOB_NAME", ""),
    };

    return pattern_fill(pattern, &values);
}
