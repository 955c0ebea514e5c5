/* scontrol's update, create and delete. Each takes the words after that, and returns the exit
 * status, or -1 and an error. */
#pragma once

#include "base/text.h"

/* Sends the request for one job of a list. A refusal is printed and sets `status`, so that the
 * others still get theirs. */
int scontrol_ask(const char *request, const char *job, const struct strings *details, int *status);

int scontrol_update(const struct strings *words);
/* The one kind of reservation is a downtime. */
int scontrol_create(const struct strings *words);
int scontrol_delete(const struct strings *words);
