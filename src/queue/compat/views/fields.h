/* The one table of fields that squeue, sinfo, sacct, sstat, seff and `scontrol show` print.
 *
 * A row of a listing is the items of a job, of a step (steps.h) or of the node (node.h). A field
 * says how to get its value from those, and what each view calls it. */
#pragma once

#include "base/text.h"
#include "queue/compat/views/value.h"

/* Which of sacct's lines have a field. On the others it is blank. */
enum scope {
    JOBS_AND_STEPS,
    ONLY_JOBS,
    ONLY_STEPS,
};

struct spelling {
    enum view view;
    const char *name;
    char letter;      /* or 0 */
    const char *head; /* in squeue and sinfo */
    int width;        /* in sacct and sstat; negative for a column that is flush left */
    enum scope scope;
};

struct field {
    struct value (*get)(const struct strings *row, const char *item);
    const char *item;
    const struct spelling *spellings; /* up to one with no view */
    const char *otherwise;            /* for a missing value, in place of the view's own word */
};

/* A field as one view has it. */
struct term {
    const struct field *field;
    const struct spelling *spelling;
};

/* Case does not matter in a name. In sacct and sstat it may be cut short. */
int field_by_name(enum view view, const char *name, struct term *term);
int field_by_letter(enum view view, char letter, struct term *term);

/* All of a view's, in the order of their names. Free the result, which ends in an empty one. */
struct term *fields_of_view(enum view view);

struct value field_value(struct term term, const struct strings *row);
char *field_text(struct term term, const struct strings *row, const struct style *style);
