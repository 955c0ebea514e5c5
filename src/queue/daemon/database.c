#include "queue/daemon/database.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

/* Each takes the database from one version to the next, and is never changed. */
static const char *const migrations[] = {
    /* A family is one submission, and has the id of its first job. Times are clock_calendar. */
    "CREATE TABLE families (id INTEGER PRIMARY KEY, token TEXT UNIQUE, submitted INT, user TEXT,"
    "  name TEXT, partition TEXT, account TEXT, comment TEXT, time_limit INT, throttle INT,"
    "  size INT, first INT, last INT, attached INT, cancel_if_doomed INT, requeue INT,"
    "  work_dir TEXT, output TEXT, error TEXT, spec BLOB);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, family INT, task INT, uid INT,"
    "  cpus INT, memory INT, gpus INT, scratch INT, span INT, state TEXT, blocks INT,"
    "  restarts INT DEFAULT 0, boot TEXT, cores TEXT, devices TEXT, wish TEXT, warned INT,"
    "  started INT, ended INT, exit_code INT, signal INT, peak_memory INT, note TEXT);"
    "CREATE INDEX ready ON jobs (uid, id) WHERE state = 'PENDING' AND blocks = 0;"
    "CREATE INDEX running ON jobs (id) WHERE state = 'RUNNING';"
    "CREATE INDEX unfinished ON jobs (family, id) WHERE ended IS NULL;"
    "CREATE INDEX unfinished_of ON jobs (uid) WHERE ended IS NULL;"
    "CREATE INDEX throttled ON jobs (family, id) WHERE ended IS NULL AND blocks & 4;"
    "CREATE INDEX tasks ON jobs (family, task);"
    "CREATE TABLE needs (family INT, kind TEXT, target INT, task INT);"
    "CREATE INDEX needs_of ON needs (family);"
    "CREATE INDEX needs_on ON needs (target, task);"
    "CREATE TABLE waits (uid INTEGER PRIMARY KEY, last INT);"
    "CREATE TABLE drain (reason TEXT);",
};

static sqlite3 *database;
static struct error spoiled;
static struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
} * prepared;
static size_t prepared_count;

static int check(int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return 0;
    error_set(0, "the queue's database %s: %s", sqlite3_db_filename(database, "main"),
              sqlite3_errmsg(database));
    if (!*spoiled.text)
        spoiled = *error_current();
    return -1;
}

static int execute(const char *sql)
{
    return check(sqlite3_exec(database, sql, NULL, NULL, NULL));
}

int database_open(const char *path)
{
    /* Only one daemon has it, so WAL needs no shared memory, and works on a home folder's NFS too.
     */
    if (check(sqlite3_open(path, &database)) < 0 ||
        execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = "
                "FULL") < 0)
        return -1;
    database_begin();

    int64_t version = SQL("PRAGMA user_version");

    if (version < 0 || version > (int64_t)LENGTH(migrations))
        return fail("%s has format %lld, from a later jobcell", path, (long long)version);
    for (; version < (int64_t)LENGTH(migrations); version++) {
        AUTO_FREE char *stamp = text_format("PRAGMA user_version = %d", (int)version + 1);

        if (execute(migrations[version]) == 0)
            execute(stamp);
    }
    return database_commit();
}

void database_close(void)
{
    while (prepared_count)
        sqlite3_finalize(prepared[--prepared_count].statement);
    free_pointer(&prepared);
    sqlite3_close(TAKE(database));
}

void database_begin(void)
{
    *spoiled.text = '\0';
    SQL("BEGIN");
}

void database_rollback(void)
{
    if (!sqlite3_get_autocommit(database))
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
}

int database_commit(void)
{
    SQL("COMMIT");
    if (!*spoiled.text)
        return 0;
    database_rollback();
    *error_current() = spoiled;
    return -1;
}

static sqlite3_stmt *find_or_prepare(const char *sql)
{
    sqlite3_stmt *statement = NULL;

    for (size_t i = 0; i < prepared_count; i++)
        if (prepared[i].sql == sql)
            return prepared[i].statement;
    if (check(sqlite3_prepare_v2(database, sql, -1, &statement, NULL)) < 0)
        return NULL;
    prepared = memory_grow(prepared, prepared_count, sizeof *prepared);
    prepared[prepared_count++] = (struct prepared){sql, statement};
    return statement;
}

sqlite3_stmt *database_prepare(const char *sql, const struct value *values)
{
    /* SQLite may have rolled back by itself, and what follows would then be committed alone. */
    sqlite3_stmt *statement = *spoiled.text ? NULL : find_or_prepare(sql);

    for (int place = 1; statement && values->type; values++, place++) {
        if (values->type == SQLITE_INTEGER)
            check(sqlite3_bind_int64(statement, place, values->number));
        else if (values->type == SQLITE_TEXT)
            check(sqlite3_bind_text(statement, place, values->bytes, -1, SQLITE_STATIC));
        else
            check(sqlite3_bind_blob(statement, place, values->bytes, (int)values->number,
                                    SQLITE_STATIC));
    }
    return statement;
}

bool database_step(sqlite3_stmt *row)
{
    int status = row && !*spoiled.text ? sqlite3_step(row) : SQLITE_DONE;

    check(status);
    return status == SQLITE_ROW;
}

void database_finish(sqlite3_stmt **row)
{
    sqlite3_reset(*row);
}

int64_t database_run(const char *sql, const struct value *values)
{
    __attribute__((cleanup(database_finish))) sqlite3_stmt *row = database_prepare(sql, values);
    bool more = database_step(row);
    int64_t first = more ? row_number(row, 0) : 0;

    while (more)
        more = database_step(row);
    return first;
}

int64_t row_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column);
}

const char *row_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}
