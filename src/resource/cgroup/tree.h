/* One cgroup and all beneath it, on either version, whoever made them. `top` may be NULL or gone.
 */
#pragma once

#include "base/text.h"
#include "linux/process.h"

/* Adds the full paths that `relative` has, whether or not they exist. It may be a glob pattern. */
int cgroup_in_each_hierarchy(const char *relative, struct strings *paths);

/* Parents first. */
int cgroup_list_tree(const char *top, struct strings *paths);
/* Bottom up. Fails with EBUSY while they are in use. */
int cgroup_remove_tree(const char *top);

/* Adds to `pids`. */
int cgroup_tree_processes(const char *top, struct pids *pids);
/* Stops its processes, or as many as will stop soon. Returns false if it has no freezer. */
bool cgroup_tree_freeze(const char *top);
void cgroup_tree_thaw(const char *top);

/* On version 2: gives its children every controller that a cell can use, of those that it has. */
int cgroup_pass_controllers_on(const char *cgroup);
