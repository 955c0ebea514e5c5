/* A job's niceness, as a user writes it. */
#pragma once

#include <stdint.h>

#define MOST_NICE 2147483645

int nice_parse(const char *text, int64_t *nice);
int nice_check(const char *text);
