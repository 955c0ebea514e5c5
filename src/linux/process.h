/* Processes that need not be our children, as /proc and pidfds show them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_status {
    char command[64];
    char state;
    bool exited; /* a zombie with no thread left */
    bool exiting;
    pid_t parent;
    int64_t start;    /* in ticks since boot */
    int64_t resident; /* bytes */
    int64_t cpu_us;
    int64_t children_cpu_us; /* of those that it has reaped */
    int exit_status;
};
/* Fails with ENOENT or ESRCH if there is no such process. */
int process_status(pid_t pid, struct process_status *status);
/* The most bytes that it has had in memory, or 0. */
int64_t process_peak_resident(pid_t pid);
/* Whether the process is root's, and has this name. Any user can take the name. */
bool process_is_roots(pid_t pid, const char *name);
/* The inode number of a namespace ("mnt", "pid", ...) of the process, or -1. */
int64_t process_namespace(pid_t pid, const char *kind);
/* The same, by a /proc that is mounted elsewhere. */
int64_t process_namespace_in(const char *proc, pid_t pid, const char *kind);
/* In how many PID namespaces it has a number, from that of our /proc down; or 0. Unlike the
 * namespaces themselves, anybody may know this and the next. */
int process_pid_depth(pid_t pid);
/* The id of one of its mounts, or -1. Two processes that give the same share a mount namespace. */
int64_t process_first_mount(pid_t pid);
/* "/proc/PID" */
struct process_folder {
    char text[24];
};
struct process_folder process_folder(pid_t pid);

/* A pidfd, or -1 where the kernel has none or the process is gone. */
int process_open(pid_t pid);
bool process_has_pidfds(void);
/* Through `pidfd` if there is one. */
void process_signal(pid_t pid, int pidfd, int number);

/* Names one process for as long as the machine is up; a PID alone does not. Zero is none. */
struct process_ref {
    int64_t pid;
    int64_t start;
};
int process_ref_of(pid_t pid, struct process_ref *ref);
/* When /proc gives no answer, the process counts as alive. */
bool process_ref_alive(struct process_ref ref);
/* In milliseconds. */
int64_t process_age(struct process_ref ref);
void process_ref_signal(struct process_ref ref, int number);
/* The same, as sigqueue does. */
void process_ref_signal_with(struct process_ref ref, int number, int value);
/* Kills the process and waits until it is gone. */
int process_ref_end(struct process_ref ref, int64_t deadline);

struct pids {
    pid_t *items;
    size_t count;
};
void pids_add(struct pids *pids, pid_t pid);
/* Sorts, and drops repeats. */
void pids_sort(struct pids *pids);
/* For a sorted list. */
bool pids_contain(const struct pids *pids, pid_t pid);
bool pids_contain_all(const struct pids *pids, const struct pids *others);
void pids_free(struct pids *pids);
#define AUTO_PIDS __attribute__((cleanup(pids_free)))

/* Every process on the machine, sorted. */
int process_list_all(struct pids *pids);
/* The same for the PID namespace whose /proc is mounted there, as that numbers them. */
int process_list_in(const char *proc, struct pids *pids);
/* The last PID that the kernel has given out, or 0. */
pid_t process_newest(void);
