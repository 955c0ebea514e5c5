/* GPUs and cores that a cell has to itself.
 *
 * The pool has no state of its own: a slot is taken while some record names it. So a crash cannot
 * lose one, and a dead cell keeps its slots until a sweep has seen its processes go. */
#pragma once

#include "config/config.h"
#include "linux/gpu.h"
#include "resource/resource.h"

extern const struct resource slots_resource;

/* Fills in `limits.gpus` and `devices`. `gpus` is negative if the caller did not say. */
int slots_resolve(struct cell *cell, int64_t gpus, const struct config *config);
bool slots_are_fenced(const struct slots *slots);
/* The nodes that are closed to whoever has only `gpus`, as gpu_add_nodes gives them. */
struct strings slots_closed_nodes(const struct slots *slots, const char *gpus);

/* variables.c: tells a user's command what it has. */
void slots_set_environment(const struct cell *cell);
/* Parts of that, for a step that has only some of the cell's GPUs. `gpus` are paths, with commas.
 */
void slots_name_gpus(const char *gpus);
void slots_number_gpus(const struct strings *devices, const char *gpus, const char *variable);
/* Makes an environment show a maker's software just these GPUs, by that maker's numbers. */
void slots_show_gpus(enum gpu_maker maker, const char *numbers);
/* 0,1,... for as many as a list has. */
char *slots_count_off(const char *list);
