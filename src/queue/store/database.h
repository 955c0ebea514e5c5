/* The queue's SQLite database, which is all that the daemon knows of jobs that are not running.
 *
 * The store's other functions are called within a transaction. One that fails spoils it: from then
 * on they all find nothing and change nothing, and database_commit says what went wrong. */
#pragma once

#include <stdint.h>

int database_open(const char *path);
void database_close(void);

void database_begin(void);
/* On disk when it returns. After a failure, nothing of the transaction remains. */
int database_commit(void);
void database_rollback(void);

/* How many have been run, as a measure of work. */
int64_t database_statement_count(void);

/* Sets room aside on its disk, as far as it can, for the commits that must work when that is full.
 */
void database_keep_room(void);
/* Fails if what is added now would eat into that room. */
int database_check_room(void);
/* The same as before only if no row has changed since. */
int64_t database_change_count(void);
