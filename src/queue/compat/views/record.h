/* The NAME=VALUE records of `scontrol show`, in Slurm's layout. */
#pragma once

#include "queue/compat/views/fields.h"

struct record_layout {
    enum view view;
    bool is_one_line;
    struct record_word *words;
    size_t count;
};

/* For a job, a step, the node or a partition. */
int record_layout_open(struct record_layout *layout, enum view view, bool is_one_line,
                       bool has_details);
void record_layout_free(struct record_layout *layout);

void record_layout_print(const struct record_layout *layout, const struct strings *row);
