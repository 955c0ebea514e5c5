#include "queue/store/usage.h"

#include "queue/store/statement.h"

#define AMOUNTS(of)                                                                                \
    REAL(":cpus", (of)[CPUS]), REAL(":memory", (of)[MEMORY]), REAL(":gpus", (of)[GPUS])

static void read_amounts(struct row *row, double of[SUPPLY_KINDS])
{
    of[CPUS] = row_real(row, "cpus");
    of[MEMORY] = row_real(row, "memory");
    of[GPUS] = row_real(row, "gpus");
}

void usage_add(const struct usage_entry *entry)
{
    SQL("INSERT INTO usage VALUES (:time, :uid, :runs, :cpus, :memory, :gpus)"
        " ON CONFLICT (time, uid) DO UPDATE SET runs = runs + :runs, cpus = cpus + :cpus,"
        " memory = memory + :memory, gpus = gpus + :gpus",
        NUMBER(":time", entry->time), NUMBER(":uid", entry->uid), NUMBER(":runs", entry->runs),
        AMOUNTS(entry->of));
}

void usage_visit(int64_t since, int64_t until,
                 bool (*visit)(const struct usage_entry *entry, void *context), void *context)
{
    AUTO_ROW struct row row =
        QUERY("SELECT * FROM usage WHERE time >= :since AND time < :until ORDER BY time, uid",
              NUMBER(":since", since), NUMBER(":until", until));

    while (row_next(&row)) {
        struct usage_entry entry = {0};

        entry.time = row_number(&row, "time", 0);
        entry.uid = row_number(&row, "uid", 0);
        entry.runs = row_number(&row, "runs", 0);
        read_amounts(&row, entry.of);
        if (!visit(&entry, context))
            return;
    }
}

void usage_forget(int64_t before)
{
    SQL("DELETE FROM usage WHERE time < :time", NUMBER(":time", before));
}

struct past_use usage_read_past(int64_t uid)
{
    AUTO_ROW struct row row = QUERY("SELECT * FROM past_use WHERE uid = :uid", NUMBER(":uid", uid));
    struct past_use use = {0};

    if (row_next(&row)) {
        use.time = row_number(&row, "time", 0);
        read_amounts(&row, use.of);
    }
    return use;
}

void usage_write_past(int64_t uid, const struct past_use *use)
{
    SQL("REPLACE INTO past_use VALUES (:uid, :time, :cpus, :memory, :gpus)", NUMBER(":uid", uid),
        NUMBER(":time", use->time), AMOUNTS(use->of));
}
