/* Child processes. One place reaps them all, so a subreaper's strays and the children that
 * somebody waits for cannot be confused. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* May live in shared memory: the status is stored before the child is reaped, so it survives
 * the parent's death at any point. */
struct child {
    _Atomic pid_t pid;
    _Atomic bool ended;
    _Atomic int status;      /* as from waitpid */
    _Atomic int stop_signal; /* 0 while it runs */
    _Atomic unsigned stops;
};

enum {
    MOST_WATCHED = 40
};

/* Keeps `child` up to date until it ends or is forgotten. */
void child_watch(struct child *child);
void child_forget(struct child *child);
/* Forgets the child, and kills it if it is still there. */
void child_abandon(struct child *child);
/* Reaps whatever has ended, without waiting. */
void children_collect(void);
bool children_exist(void);
/* Whether one waits to be reaped. */
bool children_have_ended(void);

/* Like fork. The new process has no duty, and watches nothing. */
pid_t child_fork(void);
/* The same, with CLONE_* flags. */
pid_t child_clone(unsigned long flags);
/* The same, born in a version 2 cgroup: far quicker than moving in. Needs Linux 5.7. */
pid_t child_fork_into(int cgroup_fd);

/* The exit status that a shell would report. */
int child_exit_code(const struct child *child);
