/* Gives each task a copy of our standard input. One that does not read holds up the others only
 * once it is 16 MiB behind. */
#pragma once

struct broadcast;

struct broadcast *broadcast_new(void);
/* Returns the end that a task reads. */
int broadcast_add(struct broadcast *broadcast);
int broadcast_start(struct broadcast *broadcast);
/* Also frees it. */
void broadcast_finish(struct broadcast *broadcast);
