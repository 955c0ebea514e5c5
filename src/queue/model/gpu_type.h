/* The types of GPUs, such as nvidia_a100_sxm4_40gb. A job may name any run of a type's words. */
#pragma once

#include "base/text.h"

/* A set of places in a machine's list of types. */
typedef unsigned gpu_type_set;
#define ANY_GPU_TYPE 0U
#define NO_GPU_TYPE (1U << 31)

/* In lower case, with _ between the words. */
char *gpu_type_of_model(const char *model);
/* `wanted` may be NULL. Where no type is known, any will do. */
gpu_type_set gpu_types_matching(const struct strings *types, const char *wanted);
