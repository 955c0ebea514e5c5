/* The options that would choose among a cluster's nodes. A job runs here whatever they say, and its
 * user is warned. Only the daemon, for configured Features, refuses one. */
#pragma once

#include "job/spec.h"
#include "queue/compat/shape.h"

int node_options_describe(const struct strings *flags, const struct shape *shape,
                          struct spec *spec);
