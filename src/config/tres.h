/* Limits on trackable resources, such as cpu=8,mem=64G,gres/gpu=2. */
#pragma once

#include <stdint.h>

#define NO_TRES_LIMIT INT64_MAX

struct tres {
    int64_t cpus;
    int64_t memory; /* bytes */
    int64_t gpus;
};

/* What is not named, or is given as -1, has NO_TRES_LIMIT. `text` may be NULL. */
int tres_parse(const char *text, struct tres *tres);
