#include "queue/store/outbox.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/store/statement.h"

void outbox_put(const struct strings *items)
{
    size_t length = 0;
    AUTO_FREE char *packed = items_pack(items, &length);

    SQL("INSERT INTO outbox VALUES (NULL, :items)", BLOB(":items", packed, length));
}

int64_t outbox_next(struct strings *items)
{
    AUTO_ROW struct row row = QUERY("SELECT * FROM outbox ORDER BY id LIMIT 1");
    size_t length = 0;

    if (!row_next(&row))
        return 0;

    const char *packed = row_bytes(&row, "items", &length);

    if (length)
        *items = items_unpack(packed, length);
    return row_number(&row, "id", 0);
}

void outbox_drop(int64_t id)
{
    SQL("DELETE FROM outbox WHERE id = :id", NUMBER(":id", id));
}
