/* GPUs, each known by one device node, as /dev, /proc and /sys show them. Nothing here opens one.
 */
#pragma once

#include "base/text.h"

enum gpu_maker {
    GPU_NVIDIA,
    GPU_AMD,
    GPU_INTEL,
    GPU_OTHER
};

/* The real paths of the devices that match `patterns`. With no pattern, the GPUs of the first maker
 * that has any, so that a processor's own graphics are not handed out beside real cards. */
struct strings gpu_find(const struct strings *patterns);
enum gpu_maker gpu_maker(const char *path);
/* The GPU's folder in /sys. */
char *gpu_folder(const char *path);
/* Adds every node that leads to the GPU, each as "c MAJOR:MINOR" or "b MAJOR:MINOR". */
void gpu_add_nodes(const char *path, struct strings *nodes);
