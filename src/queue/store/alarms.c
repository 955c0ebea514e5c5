#include "queue/store/alarms.h"

#include "queue/store/statement.h"

void alarms_set(struct alarm alarm)
{
    SQL("REPLACE INTO alarms SELECT family, :need, :time, ended IS NOT NULL FROM progress"
        " WHERE family = :submission",
        NUMBER(":need", alarm.need), NUMBER(":time", alarm.time),
        NUMBER(":submission", alarm.submission));
}

void alarms_drop(struct alarm alarm)
{
    SQL("DELETE FROM alarms WHERE family = :submission AND need = :need",
        NUMBER(":submission", alarm.submission), NUMBER(":need", alarm.need));
}

bool alarms_read_next(struct alarm *alarm)
{
    AUTO_ROW struct row row =
        QUERY("SELECT * FROM alarms INDEXED BY next_alarm WHERE NOT dormant ORDER BY time LIMIT 1");

    if (!row_next(&row))
        return false;
    alarm->submission = row_number(&row, "family", 0);
    alarm->need = row_number(&row, "need", 0);
    alarm->time = row_number(&row, "time", 0);
    return true;
}

void alarms_set_dormant(int64_t submission, bool dormant)
{
    SQL("UPDATE alarms SET dormant = :dormant WHERE family = :submission",
        NUMBER(":dormant", dormant), NUMBER(":submission", submission));
}
