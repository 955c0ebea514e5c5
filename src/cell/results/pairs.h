/* The SOURCE:DEST of --stage-in and --stage-out, as text. */
#pragma once

#include "base/text.h"

enum {
    MOST_PAIRS = 10000
};

/* Adds each pair's source and destination to `paths`. */
int pairs_split(const struct strings *pairs, bool inwards, struct strings *paths);
/* A path in the cell must be absolute, since the job's working directory is the host's. */
int pairs_check_cell_path(const char *path);
/* Checks their form, and looks at no file. */
int pairs_check(const struct strings *ins, const struct strings *outs);

/* With the user's rights: refuses stage-outs that can be seen to give two results one name.
 * `has_tasks` is for an array of more than one. */
int pairs_check_names(const struct strings *outs, const char *work_dir, bool has_tasks);

/* "." for a source that has no name of its own, and so stands for its contents. */
char *pair_source_name(const char *source);
bool pair_ends_in_slash(const char *path);
/* The path at or beneath which a stage-out writes. */
char *pair_target(const char *source, const char *destination);

/* For a job that runs later, and perhaps twice: gives each destination that is a folder now a final
 * slash, so that what an earlier run has made there does not change its meaning. */
void pairs_settle(struct strings *outs);
