#include "queue/store/needs.h"

#include "queue/store/statement.h"

int64_t needs_insert(const struct need *need)
{
    const struct dependency *dependency = &need->dependency;

    SQL("INSERT INTO needs VALUES (:submission, :kind, :target, :task)",
        NUMBER(":submission", need->submission),
        TEXT(":kind", dependency_kind_name(dependency->kind)),
        NUMBER(":target", dependency->target.id), NUMBER(":task", dependency->target.task));
    return SQL("SELECT last_insert_rowid()");
}

bool needs_read(int64_t id, struct need *need)
{
    AUTO_ROW struct row row = QUERY("SELECT * FROM needs WHERE rowid = :id", NUMBER(":id", id));

    if (!row_next(&row))
        return false;
    need->submission = row_number(&row, "family", 0);
    if (dependency_kind_parse(row_text(&row, "kind"), &need->dependency.kind) < 0)
        database_spoil();
    need->dependency.target.id = row_number(&row, "target", 0);
    need->dependency.target.task = row_number(&row, "task", NO_TASK);
    return true;
}

void needs_drop(int64_t id)
{
    SQL("DELETE FROM needs WHERE rowid = :id", NUMBER(":id", id));
}

struct ids needs_list_on(const struct job *job)
{
    return IDS("SELECT rowid FROM needs WHERE target IN (:id, :submission) AND task IN (-1, :task)",
               NUMBER(":id", job->id), NUMBER(":submission", job->submission),
               NUMBER(":task", job->task));
}

bool needs_any_of(int64_t submission)
{
    return SQL("SELECT 1 FROM needs WHERE family = :submission LIMIT 1",
               NUMBER(":submission", submission));
}

void needs_drop_all_of(int64_t submission)
{
    SQL("DELETE FROM needs WHERE family = :submission", NUMBER(":submission", submission));
}
