/* What `status` shows, gathered from the daemon. */
#pragma once

#include "base/text.h"
#include "queue/model/amounts.h"

/* A job, or an array's waiting tasks that follow each other and wait for the same reason. */
struct entry {
    struct strings job; /* the first */
    int64_t count;
    int64_t last_task;
};

struct entries {
    struct entry *items;
    size_t count;
};

struct holder {
    int64_t uid;
    char *name;
    int64_t running;
    int64_t waiting;
    struct amounts has;
    int64_t past; /* thousandths of the machine */
};

struct overview {
    struct strings node;
    struct entries running;
    struct entries waiting; /* those that should start sooner first */
    struct holder *users;
    size_t user_count;
};

int overview_read(struct overview *overview);
void overview_free(struct overview *overview);
/* The running job with an id, or NULL. */
const struct strings *overview_job(const struct overview *overview, int64_t id);
/* Such as 12, 12_3 or 12_[3-200]. */
char *overview_label(const struct entry *entry);
