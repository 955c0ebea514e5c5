/* scontrol's update, create and delete. Each takes the words after that, and returns the exit
 * status, or -1 and an error. */
#pragma once

#include "base/text.h"

int scontrol_update(const struct strings *words);
/* The one kind of reservation is a downtime. */
int scontrol_create(const struct strings *words);
int scontrol_delete(const struct strings *words);
