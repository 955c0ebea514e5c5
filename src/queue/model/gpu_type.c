#include "queue/model/gpu_type.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

char *gpu_type_of_model(const char *model)
{
    AUTO_FREE char *lower = text_copy(model);

    for (char *at = lower; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';

    AUTO_STRINGS struct strings words = strings_split(lower, "_");

    return strings_join(&words, "_");
}

/* By whole words, so that a10 is no a100. */
gpu_type_set gpu_types_matching(const struct strings *types, const char *wanted)
{
    if (!wanted || !types->count)
        return ANY_GPU_TYPE;

    AUTO_FREE char *words = gpu_type_of_model(wanted);
    AUTO_FREE char *part = text_format("_%s_", words);
    gpu_type_set found = 0;

    for (size_t place = 0; place < types->count; place++) {
        AUTO_FREE char *whole = text_format("_%s_", types->items[place]);

        if (strstr(whole, part))
            found |= 1U << place;
    }
    return found ? found : NO_GPU_TYPE;
}
