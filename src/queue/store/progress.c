#include "queue/store/progress.h"

#include "queue/store/statement.h"

void progress_insert(const struct submission *submission, int64_t uid)
{
    SQL("INSERT INTO progress VALUES (:id, :last, :uid, :name, :places, NULL, NULL)",
        NUMBER(":id", submission->id), NUMBER(":last", submission_jobs(submission).last),
        NUMBER(":uid", uid), TEXT(":name", submission->name),
        NUMBER_UNLESS(":places", submission->throttle, 0));
}

struct progress progress_read(int64_t submission)
{
    AUTO_ROW struct row row = QUERY("SELECT last, free_places, ended FROM progress"
                                    " WHERE family = :submission",
                                    NUMBER(":submission", submission));
    struct progress progress = {{submission, submission, submission}, NO_THROTTLE};

    if (row_next(&row)) {
        progress.jobs.last = row_number(&row, "last", submission);
        progress.free_places = row_number(&row, "free_places", NO_THROTTLE);
        progress.ended = row_number(&row, "ended", 0);
    }
    return progress;
}

void progress_update(const struct progress *progress)
{
    SQL("UPDATE progress SET free_places = :places, ended = :ended WHERE family = :submission",
        NUMBER_UNLESS(":places", progress->free_places, NO_THROTTLE),
        NUMBER_UNLESS(":ended", progress->ended, 0),
        NUMBER(":submission", progress->jobs.submission));
}

bool progress_announce(int64_t submission)
{
    bool is_first = SQL("SELECT announced IS NULL FROM progress WHERE family = :submission",
                        NUMBER(":submission", submission));

    if (is_first)
        SQL("UPDATE progress SET announced = 1 WHERE family = :submission",
            NUMBER(":submission", submission));
    return is_first;
}

void progress_drop(int64_t submission)
{
    SQL("DELETE FROM progress WHERE family = :submission", NUMBER(":submission", submission));
}

int64_t progress_find_ended(int64_t before)
{
    return SQL("SELECT family FROM progress INDEXED BY finished WHERE ended IS NOT NULL"
               " AND ended < :time AND NOT EXISTS"
               " (SELECT 1 FROM backlog WHERE backlog.family = progress.family) LIMIT 1",
               NUMBER(":time", before));
}

int64_t progress_find_open(int64_t uid, const char *name, int64_t after, int64_t most,
                           struct ids *found)
{
    AUTO_ROW struct row row = QUERY(
        "SELECT family, :uid IN (-1, uid) AND name IS coalesce(:name, name) AS matches FROM "
        "progress"
        " INDEXED BY open WHERE ended IS NULL AND family > :after ORDER BY family LIMIT 0 + :most",
        NUMBER(":uid", uid), TEXT(":name", name), NUMBER(":after", after), NUMBER(":most", most));
    int64_t last = 0;

    while (row_next(&row)) {
        last = row_number(&row, "family", 0);
        if (row_number(&row, "matches", false))
            ids_add(found, last);
    }
    return last;
}

int64_t progress_oldest_namesake(int64_t submission)
{
    return SQL("SELECT family FROM progress INDEXED BY namesakes WHERE ended IS NULL"
               " AND uid = (SELECT uid FROM progress WHERE family = :submission)"
               " AND name = (SELECT name FROM progress WHERE family = :submission)"
               " ORDER BY family LIMIT 1",
               NUMBER(":submission", submission));
}

int64_t progress_next_namesake(int64_t submission)
{
    return SQL("SELECT family FROM progress INDEXED BY namesakes WHERE ended IS NULL"
               " AND uid = (SELECT uid FROM progress WHERE family = :submission)"
               " AND name = (SELECT name FROM progress WHERE family = :submission)"
               " AND family > :submission ORDER BY family LIMIT 1",
               NUMBER(":submission", submission));
}

bool progress_any_namesake_runs(int64_t submission)
{
    return SQL("SELECT 1 FROM progress AS own CROSS JOIN jobs INDEXED BY running"
               " CROSS JOIN progress AS other WHERE own.family = :submission"
               " AND state = 'RUNNING' AND jobs.uid = own.uid AND jobs.family != own.family"
               " AND other.family = jobs.family AND other.name = own.name LIMIT 1",
               NUMBER(":submission", submission));
}
