/* The administrator's scripts and the user's prolog and epilog. Each runs in a cgroup of its own,
 * which is emptied when it ends or its time is up. */
#pragma once

#include "cell/request.h"
#include "config/config.h"
#include "record/cell.h"
#include "resource/resource.h"

/* Fills in `hooks`. Refuses a script that another user could change. */
int hooks_resolve(struct cell *cell, const struct config *config, const struct request *request);

/* InitScript, and CloneNSScript with its epilog. */
extern const struct resource before_namespaces_resource;
extern const struct resource after_namespaces_resource;

/* Runs a prolog if the cell has it. From then on the matching epilog is due. */
int hook_begin(struct cell *cell, enum hook_kind prolog);
/* Runs an epilog if it is due. Its failure is logged, and it is not tried again. */
void hook_end(struct cell *cell, enum hook_kind epilog, const struct teardown *teardown);
