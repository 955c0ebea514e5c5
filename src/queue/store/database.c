#include "queue/store/database.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "linux/disk.h"
#include "queue/store/statement.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

static const char schema_1[] = {
#include "schema-1.sql.inc"
};
static const char schema_2[] = {
#include "schema-2.sql.inc"
};
static const char schema_3[] = {
#include "schema-3.sql.inc"
};
static const char schema_4[] = {
#include "schema-4.sql.inc"
};

/* Each takes the database from one version to the next. */
static const char *const migrations[] = {schema_1, schema_2, schema_3, schema_4};

/* A checkpoint is due at 4 MiB. The rest is for cancelling and ending jobs on a full disk. */
#define LOG_ROOM (8 * MIB)

static sqlite3 *database;
static struct error spoiled;
static struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
} * prepared;
static size_t prepared_count;
static int64_t statement_count;

void database_spoil(void)
{
    if (!*spoiled.text)
        spoiled = *error_current();
}

static int check(int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return 0;
    error_set(0, "the queue's database %s: %s", sqlite3_db_filename(database, "main"),
              sqlite3_errmsg(database));
    database_spoil();
    return -1;
}

static int execute(const char *sql)
{
    return check(sqlite3_exec(database, sql, NULL, NULL, NULL));
}

int database_open(const char *path)
{
    const int mode = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

    /* With one daemon, WAL needs no shared memory, and works on a home folder's NFS too. */
    if (check(sqlite3_open_v2(path, &database, mode, NULL)) < 0 ||
        execute("PRAGMA temp_store = MEMORY") < 0 ||
        execute("PRAGMA locking_mode = EXCLUSIVE") < 0 ||
        execute("PRAGMA journal_mode = WAL") < 0 || execute("PRAGMA synchronous = FULL") < 0)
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
    if (database_commit() < 0)
        return -1;
    database_keep_room();
    return 0;
}

static struct disk look_at_disk(void)
{
    struct disk disk = {.free_inodes = -1};

    disk_look(sqlite3_db_filename(database, "main"), &disk);
    return disk;
}

/* Commits only add to the log, which SQLite writes from its start again after each checkpoint. It
 * has no lock on that file, so we may open and close it. */
void database_keep_room(void)
{
    AUTO_FREE char *log = text_format("%s-wal", sqlite3_db_filename(database, "main"));
    AUTO_CLOSE int fd = open(log, O_WRONLY | O_CLOEXEC);
    const struct disk disk = look_at_disk();

    if (fd >= 0)
        fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, MIN(LOG_ROOM, disk.free / 4));
}

int database_check_room(void)
{
    const struct disk disk = look_at_disk();

    return disk_check_room("its disk", &disk) < 0 ? fail_in("the queue's database") : 0;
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

int64_t database_statement_count(void)
{
    return statement_count;
}

int64_t database_change_count(void)
{
    return sqlite3_total_changes(database);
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

static int bind(sqlite3_stmt *statement, const struct parameter *parameter)
{
    int place = sqlite3_bind_parameter_index(statement, parameter->name);
    int length = (int)parameter->number;

    switch (parameter->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, parameter->number);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, parameter->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, parameter->bytes, length, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob(statement, place, parameter->bytes, length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

struct row statement_begin(const char *sql, const struct parameter *parameters)
{
    /* SQLite may have rolled back by itself, and what follows would then be committed alone. */
    sqlite3_stmt *statement = *spoiled.text ? NULL : find_or_prepare(sql);

    statement_count++;
    for (; statement && parameters->name; parameters++)
        check(bind(statement, parameters));
    return (struct row){statement};
}

bool row_next(struct row *row)
{
    if (!row->statement || *spoiled.text)
        return false;

    int status = sqlite3_step(row->statement);

    check(status);
    return status == SQLITE_ROW;
}

void row_finish(struct row *row)
{
    sqlite3_reset(row->statement);
}

int64_t statement_run(const char *sql, const struct parameter *parameters)
{
    AUTO_ROW struct row row = statement_begin(sql, parameters);
    bool more = row_next(&row);
    int64_t first = more ? sqlite3_column_int64(row.statement, 0) : 0;

    while (more)
        more = row_next(&row);
    return first;
}

struct ids statement_collect(const char *sql, const struct parameter *parameters)
{
    AUTO_ROW struct row row = statement_begin(sql, parameters);
    struct ids ids = {0};

    while (row_next(&row))
        ids_add(&ids, sqlite3_column_int64(row.statement, 0));
    return ids;
}

/* SQLite reads a column that is not there as NULL. */
static int find_column(struct row *row, const char *name)
{
    int count = sqlite3_column_count(row->statement);

    for (int tries = 0; tries < count; tries++) {
        int column = row->next_column % count;

        row->next_column = column + 1;
        if (text_equal(sqlite3_column_name(row->statement, column), name))
            return column;
    }
    error_set(0, "the queue's database has no column %s", name);
    database_spoil();
    return count;
}

int64_t row_number(struct row *row, const char *column, int64_t if_null)
{
    int place = find_column(row, column);

    if (sqlite3_column_type(row->statement, place) == SQLITE_NULL)
        return if_null;
    return sqlite3_column_int64(row->statement, place);
}

double row_real(struct row *row, const char *column)
{
    return sqlite3_column_double(row->statement, find_column(row, column));
}

const char *row_text(struct row *row, const char *column)
{
    return (const char *)sqlite3_column_text(row->statement, find_column(row, column));
}

const char *row_bytes(struct row *row, const char *column, size_t *length)
{
    int place = find_column(row, column);
    const char *bytes = sqlite3_column_blob(row->statement, place);

    *length = (size_t)sqlite3_column_bytes(row->statement, place);
    return bytes;
}
