#include "queue/daemon/jobs.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/daemon/database.h"

#include <string.h>

#define RETENTION (30 * DAY)
#define MOST_NEEDS 10000

void ids_add(struct ids *ids, int64_t id)
{
    ids->items = memory_grow(ids->items, ids->count, sizeof id);
    ids->items[ids->count++] = id;
}

void ids_free(struct ids *ids)
{
    free_pointer(&ids->items);
    ids->count = 0;
}

int jobs_find(struct target target, struct ids *ids)
{
    EACH_ROW(row, "SELECT id FROM jobs WHERE " IS_TARGET " ORDER BY id DESC", NUMBER(target.id),
             NUMBER(target.task))
    ids_add(ids, row_number(row, 0));
    return ids->count ? 0 : fail("there is no job %lld", (long long)target.id);
}

bool jobs_are_unfinished(struct target target)
{
    if (target.task >= 0)
        return SQL("SELECT 1 FROM jobs WHERE family = ? AND task = ? AND +ended IS NULL",
                   NUMBER(target.id), NUMBER(target.task));
    return SQL(
        "SELECT 1 FROM jobs INDEXED BY unfinished WHERE family = ?1 AND ended IS NULL UNION ALL "
        "SELECT 1 FROM jobs WHERE id = ?1 AND ended IS NULL LIMIT 1",
        NUMBER(target.id));
}

enum verdict {
    MET,
    NOT_YET,
    NEVER_MET
};

static enum verdict judge_need(const char *kind, struct target target)
{
    if (text_equal(kind, "after"))
        return SQL("SELECT 1 FROM jobs WHERE " IS_TARGET " AND state = 'PENDING' LIMIT 1",
                   NUMBER(target.id), NUMBER(target.task))
                   ? NOT_YET
                   : MET;
    if (jobs_are_unfinished(target))
        return NOT_YET;
    if (text_equal(kind, "afterany"))
        return MET;

    bool failed = SQL("SELECT 1 FROM jobs WHERE " IS_TARGET " AND state != 'COMPLETED' LIMIT 1",
                      NUMBER(target.id), NUMBER(target.task));

    return failed == text_equal(kind, "afternotok") ? MET : NEVER_MET;
}

/* Drops a need that is settled. Adds the jobs that are to be cancelled for it to `doomed`. */
static void judge(int64_t need, struct ids *doomed)
{
    enum verdict verdict = NOT_YET;
    int64_t family = 0;

    EACH_ROW(row, "SELECT family, kind, target, task FROM needs WHERE rowid = ?", NUMBER(need))
    {
        family = row_number(row, 0);
        verdict =
            judge_need(row_text(row, 1), (struct target){row_number(row, 2), row_number(row, 3)});
    }
    if (verdict == NOT_YET)
        return;
    SQL("DELETE FROM needs WHERE rowid = ?", NUMBER(need));
    if (verdict == NEVER_MET)
        SQL("DELETE FROM needs WHERE family = ?", NUMBER(family));
    if (SQL("SELECT 1 FROM needs WHERE family = ? LIMIT 1", NUMBER(family)))
        return;
    SQL("UPDATE jobs SET blocks = blocks & ~? | ? WHERE family = ?", NUMBER(BLOCK_DEPENDENCY),
        NUMBER(verdict == MET ? 0 : BLOCK_DOOMED), NUMBER(family));
    if (verdict == NEVER_MET &&
        SQL("SELECT cancel_if_doomed FROM families WHERE id = ?", NUMBER(family)))
        EACH_ROW(row, "SELECT id FROM jobs WHERE family = ? AND ended IS NULL", NUMBER(family))
    ids_add(doomed, row_number(row, 0));
}

static void judge_dependents(int64_t id, struct ids *doomed)
{
    AUTO_IDS struct ids needs = {0};

    EACH_ROW(row,
             "SELECT needs.rowid FROM jobs CROSS JOIN needs WHERE jobs.id = ? AND target IN "
             "(jobs.id, jobs.family) AND needs.task IN (-1, jobs.task)",
             NUMBER(id))
    ids_add(&needs, row_number(row, 0));
    for (size_t i = 0; i < needs.count; i++)
        judge(needs.items[i], doomed);
}

/* A task that was let past the throttle makes room for the next. */
static void mark_ended(int64_t id, const struct ending *ending)
{
    int64_t family = SQL("SELECT family FROM jobs JOIN families ON families.id = family "
                         "WHERE jobs.id = ? AND throttle AND NOT blocks & ?",
                         NUMBER(id), NUMBER(BLOCK_THROTTLE));

    SQL("UPDATE jobs SET state = ?, ended = ?, exit_code = nullif(?, -1), signal = nullif(?, -1),"
        " peak_memory = nullif(?, -1), note = ?, wish = NULL WHERE id = ?",
        TEXT(ending->state), NUMBER(clock_calendar()), NUMBER(ending->exit_code),
        NUMBER(ending->signal), NUMBER(ending->peak_memory), TEXT(ending->note), NUMBER(id));
    if (family)
        SQL("UPDATE jobs SET blocks = blocks & ~4 WHERE id = (SELECT id FROM jobs INDEXED BY "
            "throttled"
            " WHERE family = ? AND ended IS NULL AND blocks & 4 ORDER BY id LIMIT 1)",
            NUMBER(family));
}

/* The list grows on the way, so that a long chain needs no recursion. */
static void cancel_doomed(struct ids *doomed)
{
    for (size_t i = 0; i < doomed->count; i++) {
        mark_ended(doomed->items[i],
                   &(struct ending){"CANCELLED", -1, -1, -1,
                                    "a job that it depends on did not end as it must"});
        judge_dependents(doomed->items[i], doomed);
    }
}

void jobs_tell_dependents(int64_t id)
{
    AUTO_IDS struct ids doomed = {0};

    judge_dependents(id, &doomed);
    cancel_doomed(&doomed);
}

static int add_need(int64_t family, char *condition)
{
    const char *kind = strsep(&condition, ":");

    if (!text_has_word("after afterany afterok afternotok", " ", kind) || !condition ||
        strpbrk(condition, "?+"))
        return fail("cannot honour the dependency '%.40s': there are after, afterany, afterok and "
                    "afternotok, with ids",
                    kind);
    for (const char *id = strsep(&condition, ":"); id; id = strsep(&condition, ":")) {
        struct target target;

        if (target_parse(id, &target) < 0)
            return -1;
        if (target.id >= family || !SQL("SELECT 1 FROM jobs WHERE " IS_TARGET " LIMIT 1",
                                        NUMBER(target.id), NUMBER(target.task)))
            return fail("there is no job %s to depend on", id);
        SQL("INSERT INTO needs VALUES (?, ?, ?, ?)", NUMBER(family), TEXT(kind), NUMBER(target.id),
            NUMBER(target.task));
    }
    return 0;
}

int jobs_add_needs(int64_t family, const char *text)
{
    AUTO_STRINGS struct strings all = strings_split(text, ",:");
    AUTO_STRINGS struct strings conditions = strings_split(text, ",");
    AUTO_IDS struct ids needs = {0};
    AUTO_IDS struct ids doomed = {0};

    if (all.count > MOST_NEEDS)
        return fail("a job may depend on %d others", MOST_NEEDS);
    STRINGS_EACH (condition, &conditions)
        if (add_need(family, condition) < 0)
            return -1;
    EACH_ROW(row, "SELECT rowid FROM needs WHERE family = ?", NUMBER(family))
    ids_add(&needs, row_number(row, 0));
    if (!needs.count)
        return fail("the dependency names no job");
    for (size_t i = 0; i < needs.count; i++)
        judge(needs.items[i], &doomed);
    cancel_doomed(&doomed);
    return 0;
}

void jobs_end(int64_t id, const struct ending *ending)
{
    mark_ended(id, ending);
    jobs_tell_dependents(id);
}

void jobs_cancel_pending(int64_t id)
{
    jobs_end(id, &(struct ending){"CANCELLED", -1, -1, -1});
}

void jobs_put_back(int64_t id, bool has_run)
{
    /* One that had ended has given up its place within the throttle. */
    bool throttled =
        SQL("SELECT throttle AND throttle <= (SELECT count(*) FROM (SELECT 1 FROM jobs WHERE "
            "family = families.id"
            " AND ended IS NULL LIMIT (SELECT throttle FROM jobs JOIN families ON families.id = "
            "family WHERE jobs.id = ?1)))"
            " FROM jobs JOIN families ON families.id = family WHERE jobs.id = ?1 AND ended",
            NUMBER(id));

    SQL("UPDATE jobs SET state = 'PENDING', restarts = restarts + ?, blocks = blocks & ~4 | ?, "
        "wish = NULL, warned = NULL,"
        " started = NULL, ended = NULL, exit_code = NULL, signal = NULL, note = NULL WHERE id = ?",
        NUMBER(has_run), NUMBER(throttled ? BLOCK_THROTTLE : 0), NUMBER(id));
}

void jobs_forget_old(void)
{
    SQL("DELETE FROM families WHERE submitted < ?1 AND id NOT IN (SELECT target FROM needs) AND "
        "NOT EXISTS"
        " (SELECT 1 FROM jobs WHERE family = families.id AND coalesce(ended, ?1) >= ?1)",
        NUMBER(clock_calendar() - RETENTION));
    SQL("DELETE FROM jobs WHERE ended IS NOT NULL AND family NOT IN (SELECT id FROM families)");
    SQL("DELETE FROM needs WHERE family NOT IN (SELECT id FROM families)");
}
