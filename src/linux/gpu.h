/* GPUs, each known by one device node, as /dev, /proc and /sys show them. Nothing here opens one.
 */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum gpu_maker {
    GPU_NVIDIA,
    GPU_AMD,
    GPU_INTEL,
    GPU_OTHER
};

/* The real paths of the devices that match `patterns`. With no pattern, the GPUs of the first maker
 * that has any, so that a processor's own graphics are not handed out beside real cards. */
struct strings gpu_find(const struct strings *patterns);
/* The GPUs that are not in `pool`: those of any maker, and the nodes that are named as one of the
 * pool's but for the number. An NVIDIA card is listed before its node has been made. */
struct strings gpu_find_others(const struct strings *pool);

/* Whether our own cgroup keeps us from it. */
bool gpu_is_closed(const char *path);
enum gpu_maker gpu_maker(const char *path);
/* As its driver names it, or NULL. */
char *gpu_model(const char *path);
/* Its place among its maker's GPUs in the order of their addresses, or -1. */
int64_t gpu_number(const char *path);
/* The GPU's folder in /sys. */
char *gpu_folder(const char *path);
/* Adds every node that leads to the GPU, each as "c MAJOR:MINOR" or "b MAJOR:MINOR". The first is
 * that of `path`. */
void gpu_add_nodes(const char *path, struct strings *nodes);
