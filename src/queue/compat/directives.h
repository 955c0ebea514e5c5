/* The options in a batch script's comments. */
#pragma once

#include "base/text.h"

/* The words of the lines that start with `mark`, such as "#SBATCH", and then NULL. They end at the
 * script's first command. */
int directives_words(const char *script, const char *mark, struct strings *words);
/* Adds the flags (job_options.h) of its #SBATCH lines. */
int directives_read(const char *script, struct strings *flags);
/* Adds those that its #BSUB lines stand for, or if it has none its #PBS lines. */
int directives_translate(const char *script, struct strings *flags);
