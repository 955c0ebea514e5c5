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
    return SQL("SELECT 1 FROM jobs INDEXED BY unfinished WHERE family = ?1 AND ended IS NULL AND "
               "(?2 < 0 OR task = ?2) UNION ALL "
               "SELECT 1 FROM jobs WHERE id = ?1 AND ended IS NULL AND ?2 < 0 LIMIT 1",
               NUMBER(target.id), NUMBER(target.task));
}

enum verdict {
    MET,
    NOT_YET,
    NEVER_MET
};

static enum verdict judge_need(const char *kind, int64_t id, int64_t task)
{
    if (text_equal(kind, "after"))
        return SQL("SELECT 1 FROM jobs WHERE " IS_TARGET " AND state = 'PENDING' LIMIT 1",
                   NUMBER(id), NUMBER(task))
                   ? NOT_YET
                   : MET;
    if (jobs_are_unfinished((struct target){id, task}))
        return NOT_YET;
    if (text_equal(kind, "afterany"))
        return MET;

    bool failed = SQL("SELECT 1 FROM jobs WHERE " IS_TARGET " AND state != 'COMPLETED' LIMIT 1",
                      NUMBER(id), NUMBER(task));

    return failed == text_equal(kind, "afternotok") ? MET : NEVER_MET;
}

/* Adds the jobs that are to be cancelled for it to `doomed`. */
static void judge_family(int64_t family, struct ids *doomed)
{
    enum verdict worst = MET;

    EACH_ROW(row, "SELECT kind, target, task FROM needs WHERE family = ?", NUMBER(family))
    {
        enum verdict verdict = judge_need(row_text(row, 0), row_number(row, 1), row_number(row, 2));

        worst = verdict > worst ? verdict : worst;
    }
    if (worst == NOT_YET)
        return;
    SQL("DELETE FROM needs WHERE family = ?", NUMBER(family));
    SQL("UPDATE jobs SET blocks = blocks & ~? | ? WHERE family = ? AND ended IS NULL",
        NUMBER(BLOCK_DEPENDENCY), NUMBER(worst == MET ? 0 : BLOCK_DOOMED), NUMBER(family));
    if (worst == NEVER_MET &&
        SQL("SELECT cancel_if_doomed FROM families WHERE id = ?", NUMBER(family)))
        EACH_ROW(row, "SELECT id FROM jobs WHERE family = ? AND ended IS NULL", NUMBER(family))
    ids_add(doomed, row_number(row, 0));
}

static void judge_dependents(int64_t id, struct ids *doomed)
{
    AUTO_IDS struct ids families = {0};

    EACH_ROW(row,
             "SELECT DISTINCT family FROM needs WHERE target IN (?1, (SELECT family FROM jobs "
             "WHERE id = ?1))",
             NUMBER(id))
    ids_add(&families, row_number(row, 0));
    for (size_t i = 0; i < families.count; i++)
        judge_family(families.items[i], doomed);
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
        SQL("UPDATE jobs SET blocks = blocks & ~?1 WHERE id = (SELECT id FROM jobs INDEXED BY "
            "unfinished"
            " WHERE family = ?2 AND ended IS NULL AND blocks & ?1 ORDER BY id LIMIT 1)",
            NUMBER(BLOCK_THROTTLE), NUMBER(family));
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
    AUTO_IDS struct ids doomed = {0};

    if (all.count > MOST_NEEDS)
        return fail("a job may depend on %d others", MOST_NEEDS);
    STRINGS_EACH (condition, &conditions)
        if (add_need(family, condition) < 0)
            return -1;
    judge_family(family, &doomed);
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
    SQL("UPDATE jobs SET state = 'PENDING', restarts = restarts + ?, blocks = blocks & ~?, wish = "
        "NULL, warned = NULL,"
        " started = NULL, ended = NULL, exit_code = NULL, signal = NULL, note = NULL WHERE id = ?",
        NUMBER(has_run), NUMBER(BLOCK_THROTTLE), NUMBER(id));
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
