/* The keys of a record, and the member of `struct cell` that each stands for. A key never changes
 * its name or meaning, since a record outlives the release that wrote it. */
#pragma once

#include "record/cell.h"

enum field_type {
    FIELD_TEXT,
    FIELD_LIST,
    FIELD_NUMBER,
    FIELD_TIME, /* a number that reports add and subtract */
    FIELD_FLAG,
    FIELD_WORD,
    FIELD_PROCESS
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    const char *const *words;
    bool per_boot; /* means nothing after a reboot */
};

extern const struct field fields[];
extern const size_t field_count;
extern const char *const state_names[];

/* Sets the member from a line's value, or adds that to a list. */
void field_assign(const struct field *field, struct cell *cell, char *value);
void fields_clear_per_boot(struct cell *cell);
void fields_free(struct cell *cell);

/* Whether a key that has no field is a scheduler's, and so is kept in `annotations`. */
bool fields_is_annotation(const char *key);
/* The lines that a record lacks because an earlier release wrote it. */
const char *fields_implied_notes(const struct cell *cell);
