/* What a process is waiting for, as far as /proc shows that to root. */
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <sys/types.h>

enum thread_wait {
    WAITS_UNKNOWN,   /* it runs, or is in some other call */
    WAITS_FOR_MUTEX, /* glibc's, with no time limit */
    WAITS_FOR_TIME,  /* a sleep, or a wait that ends by itself */
    WAITS_TO_WRITE,
    WAITS_FOR_DISK,
};

struct thread {
    pid_t id;
    char state;
    enum thread_wait wait;
    int64_t sleeps; /* how often it has given up the CPU */
    pid_t tracer;
};

struct threads {
    struct thread *items; /* the main thread first */
    size_t count;
};

int threads_read(pid_t pid, struct threads *threads);
void threads_free(struct threads *threads);
#define AUTO_THREADS __attribute__((cleanup(threads_free)))
/* Lines for a bug report: its name, state, wait channel, system call and kernel stack. */
char *thread_describe(pid_t pid, const struct thread *thread);

/* What its descriptors lead to: paths, and names such as socket:[4711]. */
struct strings process_open_files(pid_t pid);
/* The same in two steps: the links in /proc, and what one leads to, or NULL once it is closed. */
int process_list_descriptors(pid_t pid, struct strings *links);
char *process_open_file(const char *link);
/* Whether one of its TCP connections has bytes that the other end has not taken. */
bool process_has_unsent_data(pid_t pid);
