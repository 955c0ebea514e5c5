/* Finds the settings that can be read, but with which no job could start on this machine. It
 * changes nothing. The state of the disks is for cell/fitness.h to judge. */
#pragma once

#include "config/config.h"

/* Adds a sentence for each, which starts with its key. */
void config_validate(const struct config *config, struct strings *problems);
void config_validate_scripts(const struct config *config, struct strings *problems);
/* The scheduling rules that do not do what they seem to, although jobs start. */
void config_validate_rules(const struct config *config, struct strings *problems);
/* Fails if Scratch or MinFree is more than the whole disk. */
int config_check_sizes(const struct config *config);
