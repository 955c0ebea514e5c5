/* Running SQL, for the store's own files. Parameters and columns go by name. */
#pragma once

#include "queue/model/ids.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct parameter {
    const char *name; /* NULL ends a list */
    int type;         /* SQLITE_* */
    int64_t number;
    const char *bytes;
    double real;
};
/* clang-format off */
#define NUMBER(name, value) {(name), SQLITE_INTEGER, (int64_t)(value)}
#define NUMBER_UNLESS(name, value, none) {(name), (value) == (none) ? SQLITE_NULL : SQLITE_INTEGER, (value)}
#define REAL(name, value) {(name), SQLITE_FLOAT, .real = (value)}
#define TEXT(name, value) {(name), SQLITE_TEXT, -1, (value)}
#define BLOB(name, value, length) {(name), SQLITE_BLOB, (int64_t)(length), (value)}
#define RANGE(range) NUMBER(":submission", (range).submission), NUMBER(":first", (range).first), NUMBER(":last", (range).last)
#define PARAMETERS(...) ((const struct parameter[]){__VA_ARGS__ __VA_OPT__(,) {0}})
/* clang-format on */

struct row {
    sqlite3_stmt *statement;
    int next_column; /* where the search for a name begins */
};

/* `sql` is a constant, and is prepared once. So a loop over its rows must not run it again. */
struct row statement_begin(const char *sql, const struct parameter *parameters);
bool row_next(struct row *row);
void row_finish(struct row *row);
#define AUTO_ROW __attribute__((cleanup(row_finish)))
#define QUERY(sql, ...) statement_begin((sql), PARAMETERS(__VA_ARGS__))

/* Runs it to its end. Returns the first column of the first row, or 0. */
int64_t statement_run(const char *sql, const struct parameter *parameters);
#define SQL(sql, ...) statement_run((sql), PARAMETERS(__VA_ARGS__))
/* The first column of every row. */
struct ids statement_collect(const char *sql, const struct parameter *parameters);
#define IDS(sql, ...) statement_collect((sql), PARAMETERS(__VA_ARGS__))

/* These are quickest when the columns are read in their order. */
int64_t row_number(struct row *row, const char *column, int64_t if_null);
double row_real(struct row *row, const char *column);
/* Until the next row. */
const char *row_text(struct row *row, const char *column);
const char *row_bytes(struct row *row, const char *column, size_t *length);

/* Spoils the transaction with the current error, for a row that makes no sense. */
void database_spoil(void);
