#include "queue/store/step_logs.h"

#include "queue/store/statement.h"

#include <string.h>

void step_logs_replace(int64_t job, const char *bytes, size_t length)
{
    if (length)
        SQL("REPLACE INTO step_logs VALUES (:job, :log)", NUMBER(":job", job),
            BLOB(":log", bytes, length));
    else
        SQL("DELETE FROM step_logs WHERE job = :job", NUMBER(":job", job));
}

size_t step_logs_read(int64_t job, int64_t offset, char *bytes, size_t most)
{
    AUTO_ROW struct row row =
        QUERY("SELECT substr(log, :offset + 1, :most) AS part FROM step_logs"
              " WHERE job = :job AND :offset < length(log)",
              NUMBER(":offset", offset), NUMBER(":most", most), NUMBER(":job", job));
    size_t length = 0;
    const char *part = row_next(&row) ? row_bytes(&row, "part", &length) : NULL;

    if (part)
        memcpy(bytes, part, length);
    return length;
}
