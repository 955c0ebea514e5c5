/* Writes JSON, one document a line. Pass a key inside an object and NULL elsewhere.
 *
 * The launch path links no library, and writing is all that it needs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    int depth;
    bool needs_comma;
};

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* NULL is written as null, and a byte that is not UTF-8 as U+FFFD. */
void json_string(struct json *json, const char *key, const char *value);
void json_bool(struct json *json, const char *key, bool value);
void json_integer(struct json *json, const char *key, int64_t value);
/* A negative value stands for "unknown" and is written as null. */
void json_count(struct json *json, const char *key, int64_t value);
/* Writes value / unit as a decimal, or null if it is negative. */
void json_ratio(struct json *json, const char *key, int64_t value, int64_t unit);
