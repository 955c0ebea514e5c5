#include "queue/store/needs.h"

#include "queue/store/statement.h"

_Static_assert(NOT_YET == 0 && NEVER_MET == 2, "the SQL has these numbers");

int64_t needs_insert(const struct need *need)
{
    const struct dependency *dependency = &need->dependency;

    SQL("INSERT INTO needs VALUES (NULL, :owner, :job, :any_of, :kind, :target, :task, :delay,"
        " :submission, :first, :last, :verdict)",
        NUMBER(":owner", need->submission), NUMBER(":job", need->job),
        NUMBER(":any_of", need->any_of), TEXT(":kind", dependency_kind_name(dependency->kind)),
        NUMBER(":target", dependency->target.id), NUMBER(":task", dependency->target.task),
        NUMBER(":delay", dependency->delay), RANGE(need->target),
        NUMBER(":verdict", need->verdict));
    return SQL("SELECT last_insert_rowid()");
}

bool needs_read(int64_t id, struct need *need)
{
    AUTO_ROW struct row row = QUERY("SELECT * FROM needs WHERE id = :id", NUMBER(":id", id));

    if (!row_next(&row))
        return false;
    need->id = id;
    need->submission = row_number(&row, "family", 0);
    need->job = row_number(&row, "job", ALL_JOBS);
    need->any_of = row_number(&row, "any_of", false);
    if (dependency_kind_parse(row_text(&row, "kind"), &need->dependency.kind) < 0)
        database_spoil();
    need->dependency.target.id = row_number(&row, "target", 0);
    need->dependency.target.task = row_number(&row, "task", NO_TASK);
    need->dependency.delay = row_number(&row, "delay", 0);
    need->target.submission = row_number(&row, "target_family", 0);
    need->target.first = row_number(&row, "first", 0);
    need->target.last = row_number(&row, "last", 0);
    need->verdict = (enum verdict)row_number(&row, "verdict", NOT_YET);
    return true;
}

void needs_set_verdict(int64_t id, enum verdict verdict)
{
    SQL("UPDATE needs SET verdict = :verdict WHERE id = :id", NUMBER(":verdict", verdict),
        NUMBER(":id", id));
}

/* `verdict = :verdict` would have SQLite prepare the statement anew each time, to see whether
 * `needs_on` can serve it. The unary plus prevents that. */
struct tally needs_tally(int64_t submission, int64_t job)
{
    struct tally tally = {0};

    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++) {
        int64_t found = SQL("SELECT 1 + any_of FROM needs WHERE family = :submission"
                            " AND job = :job AND verdict = +:verdict LIMIT 1",
                            NUMBER(":submission", submission), NUMBER(":job", job),
                            NUMBER(":verdict", verdict));

        tally.has[verdict] = found;
        tally.any_of |= found > 1;
    }
    return tally;
}

struct ids needs_list_unmet(int64_t submission, int64_t job, int64_t other_job, int64_t most)
{
    return IDS("SELECT id FROM (SELECT id FROM needs WHERE family = :submission"
               " AND job IN (:job, :other) AND verdict IN (0, 2) LIMIT 0 + :most) ORDER BY id",
               NUMBER(":submission", submission), NUMBER(":job", job), NUMBER(":other", other_job),
               NUMBER(":most", most));
}

struct ids needs_list_on(struct id_range target, int64_t after, int64_t most)
{
    return IDS("SELECT id FROM needs INDEXED BY needs_on WHERE verdict = 0 AND first = :first"
               " AND last = :last AND id > :after ORDER BY id LIMIT 0 + :most",
               NUMBER(":first", target.first), NUMBER(":last", target.last),
               NUMBER(":after", after), NUMBER(":most", most));
}

struct id_range needs_singleton_target(int64_t submission)
{
    return (struct id_range){submission, submission, 0};
}

void needs_drop(int64_t submission)
{
    SQL("DELETE FROM needs WHERE family = :id", NUMBER(":id", submission));
    SQL("DELETE FROM alarms WHERE family = :id AND need", NUMBER(":id", submission));
}
