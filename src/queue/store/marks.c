#include "queue/store/marks.h"

#include "base/memory.h"
#include "base/text.h"
#include "queue/store/statement.h"

char *marks_read_pause(void)
{
    AUTO_ROW struct row row = QUERY("SELECT reason FROM drain");

    return row_next(&row) ? text_copy_or_null(row_text(&row, "reason")) : NULL;
}

void marks_write_pause(const char *reason)
{
    SQL("DELETE FROM drain");
    if (reason)
        SQL("INSERT INTO drain VALUES (substr(:reason, 1, 1000))", TEXT(":reason", reason));
}

struct downtime marks_read_downtime(int64_t now, char **name)
{
    AUTO_ROW struct row row =
        QUERY("SELECT * FROM downtime WHERE ends > :now", NUMBER(":now", now));
    bool is_there = row_next(&row);

    if (name)
        *name = is_there ? text_copy_or_null(row_text(&row, "name")) : NULL;
    if (!is_there)
        return (struct downtime){0};
    return (struct downtime){row_number(&row, "begins", 0), row_number(&row, "ends", 0)};
}

void marks_write_downtime(struct downtime downtime, const char *name)
{
    SQL("DELETE FROM downtime");
    if (downtime.end)
        SQL("INSERT INTO downtime VALUES (:start, :end, substr(:name, 1, 1000))",
            NUMBER(":start", downtime.start), NUMBER(":end", downtime.end), TEXT(":name", name));
}

int64_t marks_read_waited(int64_t uid)
{
    return SQL("SELECT last FROM waits WHERE uid = :uid", NUMBER(":uid", uid));
}

void marks_write_waited(int64_t uid, int64_t id)
{
    SQL("REPLACE INTO waits VALUES (:uid, :id)", NUMBER(":uid", uid), NUMBER(":id", id));
}

struct turns marks_read_turns(void)
{
    AUTO_ROW struct row promise = QUERY("SELECT * FROM promise");
    AUTO_ROW struct row row = QUERY("SELECT * FROM standings");
    struct turns turns = {.is_promised = row_next(&promise)};

    if (turns.is_promised) {
        turns.reserved = row_number(&promise, "job", 0);
        turns.blocked_since = row_number(&promise, "blocked_since", 0);
    }
    while (row_next(&row)) {
        turns.standings = memory_grow(turns.standings, turns.count, sizeof *turns.standings);
        turns.standings[turns.count++] = (struct standing){
            .uid = row_number(&row, "uid", 0),
            .is_preemptible = row_number(&row, "preemptible", 0),
            .last_turn = row_number(&row, "last_turn", 0),
            .waiting_since = row_number(&row, "waiting_since", 0),
        };
    }
    return turns;
}

void marks_write_promise(const struct turns *turns)
{
    SQL("DELETE FROM promise");
    if (turns->is_promised)
        SQL("INSERT INTO promise VALUES (:job, :since)", NUMBER(":job", turns->reserved),
            NUMBER(":since", turns->blocked_since));
}

void marks_write_standing(const struct standing *standing)
{
    SQL("REPLACE INTO standings VALUES (:uid, :preemptible, :last_turn, :waiting_since)",
        NUMBER(":uid", standing->uid), NUMBER(":preemptible", standing->is_preemptible),
        NUMBER(":last_turn", standing->last_turn),
        NUMBER(":waiting_since", standing->waiting_since));
}
