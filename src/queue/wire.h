/* The queue's socket. A request and its answer are each a 32-bit length in the machine's order, and
 * then items (base/items.h). docs/formats.md lists them. */
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <sys/un.h>

enum {
    PROTOCOL_VERSION = 1,
    JOBS_PER_PAGE = 1000,
    ATTACHED_FDS = 3,
    DISCLOSURE_FD = 3, /* where `jobcell disclose` has its client's attachment */
};

/* How every release of the daemon starts that refusal. */
#define UNKNOWN_REQUEST "the daemon does not know the request"

/* How Slurm's commands say that a job is preemptible. */
#define PREEMPTIBLE_QOS "preemptible"

/* In a job: the state folder of its queue, which its other variables may not lead to. */
#define QUEUE_VARIABLE "JOBCELL_QUEUE"

/* STATE/.queue, which has a socket for each node. */
char *wire_folder(const char *state_dir);
/* A queue is named after its node. One that took the host's name keeps it when the host is renamed,
 * through a note in `folder`, unless other machines may see that too. */
char *wire_queue_name(const char *folder, const char *node);
int wire_keep_queue_name(const char *folder, const char *node, const char *name);
/* Through the open folder, since a socket's path may have only 107 bytes. */
struct sockaddr_un wire_address(int folder, const char *node);
char *wire_frame(const struct strings *items, size_t *length);

/* A signal goes to the job's own process, to its srun steps, or to all its processes. */
enum audience {
    TO_SCRIPT,
    TO_STEPS,
    TO_ALL
};
