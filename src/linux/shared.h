/* Zeroed memory that stays shared across fork. Pages cost nothing until they are touched. */
#pragma once

#include <stddef.h>

void *shared_new(size_t size);
void shared_free(void *memory, size_t size);
