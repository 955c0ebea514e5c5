/* The kinds of value that options and config keys take. Both are tables of `struct setting`, so
 * that adding one is a row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum value_type {
    VALUE_FLAG,      /* bool: an option without an argument */
    VALUE_BOOL,      /* bool */
    VALUE_TEXT,      /* char * */
    VALUE_PATH,      /* char *: absolute, and stored tidy */
    VALUE_PATHS,     /* struct strings: the same, separated by commas */
    VALUE_REPEATED,  /* struct strings: each use adds one */
    VALUE_SIZE,      /* int64_t */
    VALUE_DURATION,  /* int64_t */
    VALUE_SECONDS,   /* int64_t: a duration, or a bare number of seconds */
    VALUE_MINUTES,   /* int64_t: a duration, or what minutes_parse takes */
    VALUE_MEBIBYTES, /* int64_t: a size, or a bare number of megabytes */
    VALUE_COUNT,     /* int64_t */
    VALUE_POSITIVE,  /* int64_t */
    VALUE_CPUS,      /* int64_t: thousandths */
};

/* A table ends with a row that has no name. */
struct setting {
    const char *name;
    enum value_type type;
    size_t offset;                  /* in the structure that the table fills */
    int (*check)(const char *text); /* optional: more conditions on the text */
    const char *argument;           /* for --help */
    const char *help;
    bool differs_if_unset; /* no value stands for its default */
};

/* Parses `text` into the setting's member of `structure`. */
int setting_assign(const struct setting *setting, void *structure, const char *text);
/* Frees the members that `table` describes. */
void settings_free(const struct setting *table, void *structure);
