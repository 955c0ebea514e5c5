/* The System V objects of our IPC namespace. */
#pragma once

#include <stdint.h>

struct sysv_object {
    const char *kind; /* shm, sem or msg */
    int64_t id;
    int64_t uid;
    int64_t bytes; /* -1 for what has no size */
};

/* Those of other users than root, that no process seems to be using. */
int sysv_each_abandoned(void (*visit)(const struct sysv_object *object, void *context),
                        void *context);
