/* Sizes, durations and counts as people write them. Sizes are bytes, durations milliseconds. */
#pragma once

#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* 512M, 4g, 4GB, 4GiB, 1.5G: all powers of 1024, up to 1024P. */
int size_parse(const char *text, int64_t *bytes);
/* 500ms, 90s, 1h30m, 2d, HH:MM:SS, D-HH:MM:SS: up to 100 years. */
int duration_parse(const char *text, int64_t *milliseconds);
/* A size, or a bare number of megabytes. */
int megabytes_parse(const char *text, int64_t *bytes);
/* A time limit as batch systems write it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. UNLIMITED, INFINITE
 * and -1 give 0. */
int minutes_parse(const char *text, int64_t *milliseconds);
/* A whole number from 0 to 2^32 - 1. */
int count_parse(const char *text, int64_t *count);
/* strtoll for what we wrote ourselves. If it was damaged, a few such numbers still add up without
 * overflow. */
int64_t number_read(const char *text, char **end);
/* A number with an optional fraction, in thousandths. */
int thousandths_parse(const char *text, int64_t *thousandths);

/* Returned by value, so that size_format(n).text can be an argument. */
struct quantity {
    char text[48];
};
/* Rounded to one decimal. */
struct quantity size_format(int64_t bytes);
/* Exact. */
struct quantity duration_format(int64_t milliseconds);

/* To about three digits. */
struct quantity duration_round(int64_t milliseconds);
