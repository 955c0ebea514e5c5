/* The queue's SQLite database, which is all that the daemon knows of jobs that are not running.
 *
 * The store's other functions are called within a transaction. One that fails spoils it: from then
 * on they all find nothing and change nothing, and database_commit says what went wrong. */
#pragma once

int database_open(const char *path);
void database_close(void);

void database_begin(void);
/* On disk when it returns. After a failure, nothing of the transaction remains. */
int database_commit(void);
void database_rollback(void);
