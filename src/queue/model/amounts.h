/* Quantities of the things that the queue hands out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum supply_kind {
    CPUS,
    MEMORY,
    GPUS,
    SCRATCH,
    SUPPLY_KINDS
};

enum {
    MOST_GPU_TYPES = 8
};

struct amounts {
    int64_t of[SUPPLY_KINDS];
    /* Those of the GPUs whose type is known, by its place in the machine's list. */
    int64_t gpus_of_type[MOST_GPU_TYPES];
};

void amounts_add(struct amounts *to, struct amounts share);
/* The result may be negative. */
void amounts_take(struct amounts *from, struct amounts share);
/* A share fits however short the room is of what it does not ask for. */
bool amounts_fit(struct amounts share, struct amounts room);
/* Of each thing, the smaller amount. */
struct amounts amounts_least(struct amounts a, struct amounts b);
/* The GPUs whose type is not known. */
int64_t amounts_untyped_gpus(struct amounts amounts);
/* Such as "2 GPUs" or "4G of memory". */
char *amounts_describe(enum supply_kind kind, int64_t amount);
