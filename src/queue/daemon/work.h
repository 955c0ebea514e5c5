/* Works the backlog off, a slice in each transaction, so that no client waits long for the daemon
 * however many jobs another has named. */
#pragma once

#include "queue/daemon/daemon.h"

/* A slice for one submission, so that a small request is done at once. Returns whether any of its
 * work is left. */
bool work_for(struct daemon *daemon, int64_t submission);
/* A slice in which the submissions take turns, after the alarms that are due. Returns when there is
 * more to do, as a clock_now. */
int64_t work_in_turns(struct daemon *daemon);
bool work_is_done(void);

/* In due course, every job that has one of these reasons to wait loses it. */
void work_reconsider(unsigned reasons);
/* Begins to drop the submissions whose jobs all ended before a time. Returns
 * whether a slice was too short to reach them all. */
bool work_forget(int64_t before);
