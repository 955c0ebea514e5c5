/* A record as text. docs/formats.md describes it.
 *
 * After a head that is written once, a record only grows: a note is one more line, and a later
 * line overrides an earlier one. So the file that is locked is never replaced, and a crash can
 * tear only the last line, which readers skip. */
#pragma once

#include "record/cell.h"

enum {
    RECORD_VERSION = 1,
    LARGEST_RECORD = 4 << 20,
    ROOM_FOR_NOTES = 8 << 10 /* those of one teardown */
};

#define RECORD_MAGIC "jobcell-record "

/* A whole record. */
char *format_cell(const struct cell *cell);
/* The lines for some members of `*cell`, given by address in a list that ends with NULL. */
char *format_members(const struct cell *cell, const void *const *members);
/* The line that adds an item to one of its lists. */
char *format_item(const struct cell *cell, const struct strings *list, const char *item);

/* Reads a whole record into a new cell. Returns the bytes used. Fails with ENODATA if the head
 * is unfinished, and otherwise if this is no record that we can act on. */
int64_t format_parse(const char *text, size_t length, struct cell *cell);
/* Applies further lines. Returns the bytes used: an unfinished last line is left. */
int64_t format_parse_notes(const char *text, size_t length, struct cell *cell);

/* Sets the id, generation and name from "ID@GENERATION". */
int format_parse_name(const char *name, struct cell *cell);
/* Every key that a record may have. */
struct strings format_keys(void);
