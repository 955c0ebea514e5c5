/* The machine in Slurm's terms. */
#pragma once

#include <stdint.h>

struct layout {
    int64_t sockets;
    int64_t cores_per_socket;
    int64_t threads_per_core;
    int64_t numa_nodes;
};

/* All of it, even if we may use only a part. Each count is at least 1. */
struct layout layout_of_machine(void);
