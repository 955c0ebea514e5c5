/* The machine as a row of a listing: it is the only node, and all of every partition. */
#pragma once

#include "base/text.h"

/* What the daemon says of it, and what we can see ourselves. */
int node_read(struct strings *node);

struct node_state {
    const char *code;  /* mix */
    const char *name;  /* mixed */
    const char *flags; /* MIXED+DRAIN */
};
const struct node_state *node_state(const struct strings *node);
/* Whether it is in a state that `sinfo --states` names, such as idle or idle&drain; or -1. */
int node_is_in(const struct strings *node, const char *wanted);
