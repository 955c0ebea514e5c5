/* The queue's SQLite database, which is all that the daemon knows of jobs that are not running.
 *
 * A statement that fails spoils the transaction, and only database_commit says so. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why a pending job may not start. They are stored, and SQL has some by number. */
enum block {
    BLOCK_HELD = 1,
    BLOCK_DEPENDENCY = 2,
    BLOCK_THROTTLE = 4,
    BLOCK_DOOMED = 8,
    BLOCK_DETACHED = 16,
};

int database_open(const char *path);
void database_close(void);

void database_begin(void);
/* On disk when it returns. After a failure, nothing of the transaction remains. */
int database_commit(void);
void database_rollback(void);

struct value {
    int type; /* SQLITE_*; 0 ends a list */
    int64_t number;
    const char *bytes;
};
#define NUMBER(value)                                                                              \
    {                                                                                              \
        SQLITE_INTEGER, (int64_t)(value)                                                           \
    }
#define TEXT(value)                                                                                \
    {                                                                                              \
        SQLITE_TEXT, -1, (value)                                                                   \
    }
#define BLOB(value, length)                                                                        \
    {                                                                                              \
        SQLITE_BLOB, (int64_t)(length), (value)                                                    \
    }
#define VALUES(...) ((const struct value[]){__VA_ARGS__ __VA_OPT__(, ){0}})

/* `sql` is a constant, and is prepared once. So a loop over its rows must not run it again. */
sqlite3_stmt *database_prepare(const char *sql, const struct value *values);
bool database_step(sqlite3_stmt *row);
void database_finish(sqlite3_stmt **row);
#define EACH_ROW(row, sql, ...)                                                                    \
    for (__attribute__((cleanup(database_finish))) sqlite3_stmt * (row) =                          \
             database_prepare((sql), VALUES(__VA_ARGS__));                                         \
         database_step(row);)

/* Runs it to its end. Returns the first column of the first row, or 0. */
int64_t database_run(const char *sql, const struct value *values);
#define SQL(sql, ...) database_run((sql), VALUES(__VA_ARGS__))

int64_t row_number(sqlite3_stmt *row, int column);
const char *row_text(sqlite3_stmt *row, int column);
