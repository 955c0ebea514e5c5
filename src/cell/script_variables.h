/* The environment of the administrator's scripts. Its names are those that the scripts of
 * job_container.conf get, so that a site's scripts work unchanged, whoever asked for the cell. */
#pragma once

#include "record/cell.h"

/* When the cell is made: keeps what a script must get even if a sweep is the one to run it. */
void script_variables_remember(struct cell *cell);
/* Replaces our whole environment. */
void script_variables_set(const struct cell *cell);
/* For a scheduler that knows more of the job: one more NAME=VALUE. */
void script_variables_add(struct strings *annotations, const char *setting);
/* The part of that which a user's epilog gets too: how the job has ended, as far as is known. */
void script_variables_tell_outcome(const struct account *account);
