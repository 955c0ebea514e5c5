#include "queue/store/marks.h"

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

int64_t marks_read_waited(int64_t uid)
{
    return SQL("SELECT last FROM waits WHERE uid = :uid", NUMBER(":uid", uid));
}

void marks_write_waited(int64_t uid, int64_t id)
{
    SQL("REPLACE INTO waits VALUES (:uid, :id)", NUMBER(":uid", uid), NUMBER(":id", id));
}
