#include "job/pattern.h"

#include "base/items.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *value_of(char letter, const struct strings *variables)
{
    const char *job = items_text(variables, "SLURM_JOB_ID", "");

    switch (letter) {
    case 'j':
    case 'J':
        return job;
    case 'A':
        return items_text(variables, "SLURM_ARRAY_JOB_ID", job);
    case 'a':
        return items_text(variables, "SLURM_ARRAY_TASK_ID", "4294967294");
    case 't':
        return items_text(variables, "SLURM_PROCID", "0");
    case 's':
        return items_text(variables, "SLURM_STEP_ID", "batch");
    case 'n':
        return "0";
    case 'N':
        return items_text(variables, "SLURMD_NODENAME", "");
    case 'u':
        return items_text(variables, "SLURM_JOB_USER", "");
    case 'x':
        return items_text(variables, "SLURM_JOB_NAME", "");
    default:
        return letter == '%' ? "%" : NULL;
    }
}

char *pattern_expand(const char *pattern, const struct strings *variables)
{
    char *text = NULL;
    size_t length = 0;

    if (!pattern)
        return NULL;

    FILE *out = memory_checked(open_memstream(&text, &length));

    for (const char *at = pattern; *at; at++) {
        const char *letter = at + 1 + (*at == '%' ? strspn(at + 1, "0123456789") : 0);
        const char *value = *at == '%' ? value_of(*letter, variables) : NULL;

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
